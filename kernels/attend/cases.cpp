#include "kernels/attend/attend.h"
#include "kernels/check/column_shapes.h"

namespace paraph {
namespace {

void add_attend_cases(ColumnCase columns, bool logits, double largest_logit = 6) {
  columns.name.text += logits ? " logits" : "";
  const Range masks = logits ? Range{-largest_logit, largest_logit} : Range{0, 1};
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return AttendForward{.dtype = operands.dtype(),
                         .shape = shape,
                         .x = operands.input(shape.count()),
                         .mask = operands.input(shape.count(), masks),
                         .bias = logits ? operands.wide_input(shape.channels) : nullptr,
                         .y = operands.output("y", shape.count())};
  });
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return AttendBackward{
        .dtype = operands.dtype(),
        .shape = shape,
        .dy = operands.input(shape.count()),
        .x = operands.input(shape.count()),
        .mask = operands.input(shape.count(), masks),
        .bias = logits ? operands.wide_input(shape.channels) : nullptr,
        .dx = operands.output("dx", shape.count()),
        .dmask = operands.output("dmask", shape.count()),
        .dbias = logits ? operands.wide_output("dbias", shape.channels) : nullptr};
  });
}

const CaseRegistration registration([] {
  add_attend_cases(network_columns("idn stage1", 57 * 110, 32), true);
  add_attend_cases({{"far into both tails"}, {129, 8}}, true, 200);
  for (const ColumnCase& columns : odd_columns()) {
    add_attend_cases(columns, false);
    add_attend_cases(columns, true);
  }
});

}  // namespace
}  // namespace paraph
