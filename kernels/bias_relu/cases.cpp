#include <fmt/core.h>

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/check/column_shapes.h"

namespace paraph {
namespace {

void add_bias_relu_cases(ColumnCase columns, bool bias, bool relu) {
  columns.name.text += fmt::format("{}{}", bias ? " bias" : "", relu ? " relu" : "");
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return BiasReluForward{.dtype = operands.dtype(),
                           .shape = shape,
                           .relu = relu,
                           .x = operands.input(shape.count()),
                           .bias = bias ? operands.wide_input(shape.channels) : nullptr,
                           .y = operands.output("y", shape.count())};
  });
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return BiasReluBackward{
        .dtype = operands.dtype(),
        .shape = shape,
        .dy = operands.input(shape.count()),
        .y = relu ? operands.input(shape.count(), rectified_range) : nullptr,
        .dx = relu ? operands.output("dx", shape.count()) : nullptr,
        .dbias = bias ? operands.wide_output("dbias", shape.channels) : nullptr};
  });
}

const CaseRegistration registration([] {
  add_bias_relu_cases(network_columns("twin-cnn conv3", 19 * 27, 128), true, true);
  add_bias_relu_cases(network_columns("twin-cnn dense1", 1, 1024), true, true);
  add_bias_relu_cases(network_columns("twin-cnn dense2", 1, 128), true, false);
  for (const ColumnCase& columns : odd_columns()) {
    add_bias_relu_cases(columns, true, true);
    add_bias_relu_cases(columns, true, false);
    add_bias_relu_cases(columns, false, true);
  }
});

}  // namespace
}  // namespace paraph
