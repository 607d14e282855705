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

StemConv conv_inputs(Operands& operands, const StemShape& shape, Range bias = {}) {
  return {operands.input(shape.in_count(), {0, 1}), operands.input(shape.channels * stem_taps),
          operands.wide_input(shape.channels, bias)};
}

void add_forward_case(const CaseLabel& name, StemShape given, bool training, Range bias = {}) {
  add_case(name, [=](Operands& operands) {
    const StemShape shape = sized(given, operands);
    return StemForward{operands.dtype(), shape, conv_inputs(operands, shape, bias),
                       operands.output("y", shape.out_count()),
                       training ? moment_outputs(operands, shape.channels) : BatchMoments{}};
  });
}

void add_stem_cases(const std::string& label, StemShape given) {
  const CaseLabel name{label, given.images == 0};
  add_forward_case(name, given, true);
  add_case(name, [=](Operands& operands) {
    const StemShape shape = sized(given, operands);
    return StemBackward{operands.dtype(),
                        shape,
                        conv_inputs(operands, shape),
                        operands.input(shape.out_count()),
                        norm_gradient_inputs(operands, shape.channels, shape.conv_pixels()),
                        operands.wide_output("dweight", shape.channels * stem_taps),
                        operands.wide_output("dbias", shape.channels)};
  });
}

const CaseRegistration registration([] {
  add_stem_cases("tssn conv1", {0, 256, 256, 32});
  for (const StemShape shape : std::initializer_list<StemShape>{
           {1, 4, 4, 4}, {3, 10, 16, 32}, {2, 8, 6, 5}, {2, 26, 30, 24}, {1, 4, 530, 8}}) {
    add_stem_cases(
        fmt::format("{}x{}x{} to {}", shape.images, shape.height, shape.width, shape.channels),
        shape);
  }
  add_forward_case({"inference"}, {2, 8, 12, 16}, false);
  add_forward_case({"far from zero"}, {2, 18, 20, 8}, true, offset_range);
});

}  // namespace
}  // namespace paraph
