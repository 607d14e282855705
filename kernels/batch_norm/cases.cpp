#include "kernels/batch_norm/case_operands.h"
#include "kernels/check/column_shapes.h"
#include "kernels/dropout/case_operands.h"

namespace paraph {
namespace {

// The two kernels that can take in a dropout.
void add_dropping_cases(const ColumnCase& columns, double rate) {
  CaseLabel name = columns.name;
  if (rate > 0) name.text += " dropout";
  add_case(name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return BatchNormForward{.dtype = operands.dtype(),
                            .shape = shape,
                            .x = operands.input(shape.count()),
                            .mean = operands.wide_input(shape.channels),
                            .variance = operands.wide_input(shape.channels, variance_range),
                            .gamma = operands.wide_input(shape.channels),
                            .beta = operands.wide_input(shape.channels),
                            .dropout = mask_input(operands, rate),
                            .y = operands.output("y", shape.count())};
  });
  add_case(name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return BatchNormBackwardWeights{
        .dtype = operands.dtype(),
        .shape = shape,
        .x = operands.input(shape.count()),
        .dy = operands.input(shape.count()),
        .mean = operands.wide_input(shape.channels),
        .variance = operands.wide_input(shape.channels, variance_range),
        .dgamma = operands.wide_output("dgamma", shape.channels),
        .dbeta = operands.wide_output("dbeta", shape.channels),
        .dropout = mask_input(operands, rate),
        .kept_dy = rate > 0 ? operands.output("kept_dy", shape.count()) : nullptr};
  });
}

void add_batch_norm_cases(const ColumnCase& columns) {
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return BatchNormStatistics{operands.dtype(), shape, operands.input(shape.count(), offset_range),
                               moment_outputs(operands, shape.channels)};
  });
  add_dropping_cases(columns, 0);
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return BatchNormBackwardData{.dtype = operands.dtype(),
                                 .shape = shape,
                                 .x = operands.input(shape.count()),
                                 .dy = operands.input(shape.count()),
                                 .norm = norm_gradient_inputs(operands, shape.channels, shape.rows),
                                 .dx = operands.output("dx", shape.count())};
  });
}

const CaseRegistration registration([] {
  add_batch_norm_cases(network_columns("twin-cnn norm1", 38 * 54, 32));
  add_batch_norm_cases(network_columns("twin-cnn norm2", 19 * 27, 64));
  add_batch_norm_cases(network_columns("twin-cnn norm1 unfused", 77 * 109, 32));
  add_dropping_cases(network_columns("twin-cnn norm2", 19 * 27, 64), 0.3);
  for (const ColumnCase& columns : odd_columns()) {
    add_batch_norm_cases(columns);
    add_dropping_cases(columns, 0.3);
  }
});

}  // namespace
}  // namespace paraph
