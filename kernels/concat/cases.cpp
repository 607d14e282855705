#include "kernels/check/kernel_case.h"
#include "kernels/concat/concat.h"

namespace paraph {
namespace {

// A network's `rows` are those of one image.
void add_concat_cases(const CaseLabel& label, ConcatShape given) {
  const auto sized = [=](const Operands& operands) {
    ConcatShape shape = given;
    if (label.is_network_shape) shape.rows *= operands.images();
    return shape;
  };
  add_case(label, [=](Operands& operands) {
    const ConcatShape shape = sized(operands);
    return ConcatForward{operands.dtype(), shape,
                         operands.input(int64_t{shape.rows} * shape.first_channels),
                         operands.input(int64_t{shape.rows} * shape.second_channels),
                         operands.output("y", shape.count())};
  });
  add_case(label, [=](Operands& operands) {
    const ConcatShape shape = sized(operands);
    return ConcatBackward{operands.dtype(), shape, operands.input(shape.count()),
                          operands.output("dfirst", int64_t{shape.rows} * shape.first_channels),
                          operands.output("dsecond", int64_t{shape.rows} * shape.second_channels)};
  });
}

const CaseRegistration registration([] {
  add_concat_cases({"idn pairing", true}, {7 * 13, 128, 128});
  add_concat_cases({"37 rows of 8 and 24"}, {37, 8, 24});
  add_concat_cases({"5 rows of 3 and 1"}, {5, 3, 1});
});

}  // namespace
}  // namespace paraph
