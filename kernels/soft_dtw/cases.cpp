#include "kernels/check/kernel_case.h"
#include "kernels/device/convert.h"
#include "kernels/soft_dtw/soft_dtw.h"

namespace paraph {
namespace {

// Evenly from all steps down to `shortest`.
const void* spread_lengths(Operands& operands, SoftDtwShape shape, int shortest) {
  std::vector<double> lengths(shape.samples);
  for (int sample = 0; sample < shape.samples; ++sample) {
    const int less = (shape.steps - shortest) * sample / std::max(shape.samples - 1, 1);
    lengths[sample] = shape.steps - less;
  }
  return operands.given(encode<double>(lengths, operands.dtype()));
}

// The pairs go through all ordered pairs of samples, each with itself too.
SoftDtwInputs inputs_for(Operands& operands, SoftDtwShape shape, int shortest) {
  std::vector<int32_t> first(shape.pairs);
  std::vector<int32_t> second(shape.pairs);
  for (int pair = 0; pair < shape.pairs; ++pair) {
    first[pair] = pair % shape.samples;
    second[pair] = (pair + pair / shape.samples + 1) % shape.samples;
  }
  // A cell then costs about what two like steps of a trained network do.
  const double reach = std::sqrt(0.5 / shape.channels);
  return {operands.input(shape.count(), {-reach, reach}), spread_lengths(operands, shape, shortest),
          operands.given(first), operands.given(second)};
}

// A network's `samples` and `pairs` are for each image.
void add_soft_dtw_cases(const CaseLabel& label, SoftDtwShape given, int shortest,
                        Alignment alignment) {
  const auto sized = [=](const Operands& operands) {
    const int times = label.is_network_shape ? operands.images() : 1;
    return SoftDtwShape{given.samples * times, given.steps, given.channels, given.pairs * times};
  };
  add_case(label, [=](Operands& operands) {
    const SoftDtwShape shape = sized(operands);
    return SoftDtwForward{operands.dtype(), shape, alignment, inputs_for(operands, shape, shortest),
                          operands.wide_output("distances", shape.pairs)};
  });
  add_case(label, [=](Operands& operands) {
    const SoftDtwShape shape = sized(operands);
    return SoftDtwBackward{operands.dtype(),
                           shape,
                           alignment,
                           inputs_for(operands, shape, shortest),
                           operands.wide_input(shape.pairs),
                           operands.output("dx", shape.count())};
  });
}

const CaseRegistration registration([] {
  add_soft_dtw_cases({"trace-match", true}, {2, 192, 16, 4}, 48, {0.1, 0.1});
  add_soft_dtw_cases({"49 pairs of 1 to 37 steps of 5"}, {7, 37, 5, 49}, 1, {0.05, 0});
  add_soft_dtw_cases({"9 pairs of 16 to 48 steps of 19"}, {3, 48, 19, 9}, 16, {0.2, 0.3});
  add_soft_dtw_cases({"2 pairs of 256 steps of 2"}, {2, longest_sequence, 2, 2}, 255, {0.1, 0.2});
  add_soft_dtw_cases({"700 pairs of 1 to 3 steps of 16"}, {30, 3, 16, 700}, 1, {0.1, 0.1});
  // Half of the values are zeros, so some sequences end early and some are empty.
  add_case({"200 sequences of 5 steps of 1"}, [](Operands& operands) {
    return SequenceLengths{operands.dtype(),
                           200,
                           5,
                           1,
                           2,
                           operands.input(1000, rectified_range),
                           operands.output("lengths", 200)};
  });
});

}  // namespace
}  // namespace paraph
