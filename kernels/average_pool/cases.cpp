#include "kernels/average_pool/average_pool.h"
#include "kernels/check/kernel_case.h"

namespace paraph {
namespace {

const CaseRegistration registration([] {
  constexpr PoolShape shape{2, 9, 8, 5, {3, 3, 2, 2}};
  add_case({"2x9x8x5"}, [=](Operands& operands) {
    return AveragePoolForward{operands.dtype(), shape, operands.input(shape.in_count()),
                              operands.output("y", shape.out_count())};
  });
  add_case({"2x9x8x5"}, [=](Operands& operands) {
    return AveragePoolBackward{operands.dtype(), shape, operands.input(shape.out_count()),
                               operands.output("dx", shape.in_count())};
  });
});

}  // namespace
}  // namespace paraph
