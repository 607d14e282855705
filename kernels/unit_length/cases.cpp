#include "kernels/check/column_shapes.h"
#include "kernels/unit_length/unit_length.h"

namespace paraph {
namespace {

void add_unit_length_cases(const ColumnCase& columns) {
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return UnitLengthForward{operands.dtype(), shape, operands.input(shape.count()),
                             operands.output("y", shape.count())};
  });
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    return UnitLengthBackward{operands.dtype(), shape, operands.input(shape.count()),
                              operands.input(shape.count()), operands.output("dx", shape.count())};
  });
}

const CaseRegistration registration([] {
  add_unit_length_cases(network_columns("twin-cnn embedding", 1, 128));
  add_unit_length_cases(network_columns("stroke-match cells", 12 * 32, 32));
  for (const ColumnCase& columns : odd_columns()) {
    // A row of one value is +-1 whatever it held, and has no gradient to compare.
    if (columns.given.channels > 1) add_unit_length_cases(columns);
  }
});

}  // namespace
}  // namespace paraph
