#include "kernels/check/column_shapes.h"
#include "kernels/dropout/case_operands.h"

namespace paraph {
namespace {

void add_dropout_case(const ColumnCase& columns) {
  add_case(columns.name, [=](Operands& operands) {
    const int64_t count = columns.shape(operands).count();
    return Dropout{.dtype = operands.dtype(),
                   .count = count,
                   .mask = mask_input(operands, 0.3),
                   .x = operands.input(count),
                   .y = operands.output("y", count)};
  });
}

const CaseRegistration registration([] {
  add_dropout_case(network_columns("twin-cnn dropout4 unfused", 9 * 13, 256));
  for (const ColumnCase& columns : odd_columns()) add_dropout_case(columns);
});

}  // namespace
}  // namespace paraph
