#include "kernels/check/kernel_case.h"
#include "kernels/invert/invert.h"

namespace paraph {
namespace {

const CaseRegistration registration([] {
  constexpr int count = 1031;
  add_case({"1031 values"}, [](Operands& operands) {
    return Invert{operands.dtype(), count, 1, operands.input(count, {0, 1}),
                  operands.output("y", count)};
  });
});

}  // namespace
}  // namespace paraph
