#include "kernels/channel_gate/case_shapes.h"

namespace paraph {
namespace {

void add_gate_cases(ImageColumnCase columns, bool product) {
  columns.name.text += product ? " product" : " mean";
  add_case(columns.name, [=](Operands& operands) {
    const ImageColumns shape = columns.shape(operands);
    return SumPixels{.dtype = operands.dtype(),
                     .shape = shape,
                     .x = operands.input(shape.count(), rectified_range),
                     .other = product ? operands.input(shape.count()) : nullptr,
                     .sums = operands.output("sums", shape.gate_count())};
  });
  add_case(columns.name, [=](Operands& operands) {
    const ImageColumns shape = columns.shape(operands);
    return ScaleChannels{.dtype = operands.dtype(),
                         .shape = shape,
                         .x = product ? operands.input(shape.count()) : nullptr,
                         .gate = operands.input(shape.gate_count()),
                         .y = operands.output("y", shape.count())};
  });
}

const CaseRegistration registration([] {
  for (const ImageColumnCase& columns : image_column_cases()) {
    add_gate_cases(columns, false);
    add_gate_cases(columns, true);
  }
});

}  // namespace
}  // namespace paraph
