#include "kernels/absolute_difference/absolute_difference.h"
#include "kernels/check/kernel_case.h"

namespace paraph {
namespace {

// Rectified values are often equal, where the gradient is zero.
const CaseRegistration registration([] {
  constexpr int count = 1031;
  add_case({"1031 values"}, [](Operands& operands) {
    return AbsoluteDifferenceForward{operands.dtype(), count, operands.input(count),
                                     operands.input(count), operands.output("y", count)};
  });
  add_case({"1031 values"}, [](Operands& operands) {
    return AbsoluteDifferenceBackward{operands.dtype(),
                                      count,
                                      operands.input(count, rectified_range),
                                      operands.input(count, rectified_range),
                                      operands.input(count),
                                      operands.output("dleft", count),
                                      operands.output("dright", count)};
  });
});

}  // namespace
}  // namespace paraph
