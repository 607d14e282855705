#include <fmt/core.h>

#include "kernels/batch_norm/case_operands.h"
#include "kernels/check/kernel_case.h"
#include "kernels/stem/stem.h"

namespace paraph {
namespace {

// `images` of zero takes the batch size from the caller, and marks a network's shape.
StemShape sized(StemShape shape, const Operands& operands) {
  if (shape.images == 0) shape.images = operands.images();
  return shape;
}

// For a max pool every sum is exact, so that no rounding can change a winner, and many tie.
StemConv conv_inputs(Operands& operands, const StemShape& shape, Range bias = {}) {
  const double step = shape.pool == StemPool::max ? 1.0 / 32 : 0;
  bias.step = step * step;
  return {operands.input(shape.in_count(), {.from = 0, .step = step}),
          operands.input(shape.channels * stem_taps, {.step = step}),
          operands.wide_input(shape.channels, bias)};
}

void add_forward_case(const CaseLabel& name, StemShape given, bool training, Range bias = {}) {
  add_case(name, [=](Operands& operands) {
    const StemShape shape = sized(given, operands);
    const bool is_max = shape.pool == StemPool::max;
    return StemForward{
        operands.dtype(),
        shape,
        conv_inputs(operands, shape, bias),
        operands.output("y", shape.out_count()),
        training ? moment_outputs(operands, shape.channels) : BatchMoments{},
        is_max ? operands.wide_input(shape.channels) : nullptr,
        is_max && training ? operands.byte_output("winners", shape.out_count()) : nullptr,
        training ? Normalization{} : normalization_inputs(operands, shape.channels)};
  });
}

void add_stem_cases(const std::string& label, StemShape given) {
  const CaseLabel name{label, given.images == 0};
  add_forward_case(name, given, true);
  add_case(name, [=](Operands& operands) {
    const StemShape shape = sized(given, operands);
    const int side = window_side(shape.pool);
    return StemBackward{operands.dtype(),
                        shape,
                        conv_inputs(operands, shape),
                        operands.input(shape.out_count()),
                        norm_gradient_inputs(operands, shape.channels, shape.conv_pixels()),
                        operands.wide_output("dweight", shape.channels * stem_taps),
                        operands.wide_output("dbias", shape.channels),
                        shape.pool == StemPool::max
                            ? operands.byte_input(shape.out_count(), side * side)
                            : nullptr};
  });
}

const CaseRegistration registration([] {
  add_stem_cases("tssn conv1", {0, 256, 256, 32});
  constexpr StemPool max = StemPool::max;
  add_stem_cases("twin-cnn conv1", {0, 155, 220, 32, max});
  for (const StemShape shape : std::initializer_list<StemShape>{{1, 4, 4, 4},
                                                                {3, 10, 16, 32},
                                                                {2, 8, 6, 5},
                                                                {2, 26, 30, 24},
                                                                {1, 4, 530, 8},
                                                                {5, 22, 6, 64},
                                                                {1, 7, 8, 32, max},
                                                                {3, 24, 44, 32, max},
                                                                {5, 43, 12, 64, max},
                                                                {2, 11, 16, 5, max}}) {
    add_stem_cases(fmt::format("{}x{}x{} to {} {}", shape.images, shape.height, shape.width,
                               shape.channels, shape.pool == max ? "max" : "average"),
                   shape);
  }
  add_forward_case({"average in inference"}, {2, 8, 12, 32}, false);
  add_forward_case({"max in inference"}, {2, 11, 12, 32, max}, false);
  add_forward_case({"odd average in inference"}, {3, 8, 6, 5}, false);
  add_forward_case({"odd max in inference"}, {3, 11, 16, 5, max}, false);
  add_forward_case({"average far from zero"}, {2, 18, 20, 32}, true, offset_range);
  add_forward_case({"max far from zero"}, {2, 19, 20, 32, max}, true, offset_range);
});

}  // namespace
}  // namespace paraph
