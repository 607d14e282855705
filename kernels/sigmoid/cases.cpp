#include "kernels/check/kernel_case.h"
#include "kernels/sigmoid/sigmoid.h"

namespace paraph {
namespace {

const CaseRegistration registration([] {
  constexpr int count = 1031;
  add_case({"1031 values, far into both tails"}, [](Operands& operands) {
    return SigmoidForward{operands.dtype(), count, operands.input(count, {-120, 120}),
                          operands.output("y", count)};
  });
  add_case({"1031 values"}, [](Operands& operands) {
    return SigmoidBackward{operands.dtype(), count, operands.input(count),
                           operands.input(count, {0, 1}), operands.output("dx", count)};
  });
});

}  // namespace
}  // namespace paraph
