#include <fmt/core.h>

#include "kernels/check/given_shapes.h"
#include "kernels/check/kernel_case.h"
#include "kernels/dense/dense.h"

namespace paraph {
namespace {

// `rows` of zero takes the batch size from the caller, and marks a network's shape.
void add_dense_cases(const std::string& label, DenseShape given) {
  const CaseLabel name{label, given.rows == 0};
  const auto sized = [given](const Operands& operands) {
    return DenseShape{given.rows > 0 ? given.rows : operands.images(), given.inputs, given.outputs};
  };
  add_case(name, [=](Operands& operands) {
    const DenseShape shape = sized(operands);
    return DenseForward{operands.dtype(), shape, operands.input(shape.in_count()),
                        operands.input(shape.weight_count()),
                        operands.output("y", shape.out_count())};
  });
  add_case(name, [=](Operands& operands) {
    const DenseShape shape = sized(operands);
    return DenseBackwardData{operands.dtype(), shape, operands.input(shape.out_count()),
                             operands.input(shape.weight_count()),
                             operands.output("dx", shape.in_count())};
  });
  add_case(name, [=](Operands& operands) {
    const DenseShape shape = sized(operands);
    return DenseBackwardWeights{operands.dtype(), shape, operands.input(shape.in_count()),
                                operands.input(shape.out_count()),
                                operands.wide_output("dweight", shape.weight_count())};
  });
}

const CaseRegistration registration([] {
  add_dense_cases("twin-cnn dense1", {0, 9 * 13 * 256, 1024});
  add_dense_cases("twin-cnn dense2", {0, 1024, 128});
  add_dense_cases("as long as tssn's", {3, 62 * 62 * 64, 8});
  for (const DenseShape shape : std::initializer_list<DenseShape>{
           {1, 1, 1}, {1, 47, 36}, {7, 176, 35}, {33, 129, 65}, {70, 1304, 24}, {130, 64, 200}}) {
    add_dense_cases(fmt::format("{}x{} to {}", shape.rows, shape.inputs, shape.outputs), shape);
  }
});

}  // namespace

void add_given_cases(const std::string& label, const DenseShape& shape) {
  add_dense_cases(label, shape);
}

}  // namespace paraph
