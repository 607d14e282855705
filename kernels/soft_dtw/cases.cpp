#include "kernels/check/kernel_case.h"
#include "kernels/soft_dtw/soft_dtw.h"

namespace paraph {
namespace {

// The pairs go through all ordered pairs of samples, each with itself too.
SoftDtwInputs inputs_for(Operands& operands, SoftDtwShape shape) {
  std::vector<int32_t> first(shape.pairs);
  std::vector<int32_t> second(shape.pairs);
  for (int pair = 0; pair < shape.pairs; ++pair) {
    first[pair] = pair % shape.samples;
    second[pair] = (pair + pair / shape.samples + 1) % shape.samples;
  }
  // A cell then costs about what two like steps of a trained network do.
  const double reach = std::sqrt(0.5 / shape.channels);
  return {operands.input(shape.count(), {-reach, reach}), operands.given(first),
          operands.given(second)};
}

// A network's `samples` and `pairs` are for each image.
void add_soft_dtw_cases(const CaseLabel& label, SoftDtwShape given, Alignment alignment) {
  const auto sized = [=](const Operands& operands) {
    const int times = label.is_network_shape ? operands.images() : 1;
    return SoftDtwShape{given.samples * times, given.steps, given.channels, given.pairs * times};
  };
  add_case(label, [=](Operands& operands) {
    const SoftDtwShape shape = sized(operands);
    return SoftDtwForward{operands.dtype(), shape, alignment, inputs_for(operands, shape),
                          operands.wide_output("distances", shape.pairs)};
  });
  add_case(label, [=](Operands& operands) {
    const SoftDtwShape shape = sized(operands);
    return SoftDtwBackward{operands.dtype(),
                           shape,
                           alignment,
                           inputs_for(operands, shape),
                           operands.wide_input(shape.pairs),
                           operands.output("dx", shape.count())};
  });
}

const CaseRegistration registration([] {
  add_soft_dtw_cases({"trace-match", true}, {2, 128, 16, 4}, {0.1, 0.1});
  add_soft_dtw_cases({"49 pairs of 37 steps of 5"}, {7, 37, 5, 49}, {0.05, 0});
  add_soft_dtw_cases({"9 pairs of 48 steps of 19"}, {3, 48, 19, 9}, {0.2, 0.3});
  add_soft_dtw_cases({"2 pairs of 256 steps of 2"}, {2, longest_sequence, 2, 2}, {0.1, 0.2});
  add_soft_dtw_cases({"700 pairs of 3 steps of 16"}, {30, 3, 16, 700}, {0.1, 0.1});
  add_soft_dtw_cases({"4 pairs of 1 step of 3"}, {2, 1, 3, 4}, {0.1, 0.1});
});

}  // namespace
}  // namespace paraph
