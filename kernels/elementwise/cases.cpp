#include "kernels/check/kernel_case.h"
#include "kernels/elementwise/elementwise.h"

namespace paraph {
namespace {

const CaseRegistration registration([] {
  constexpr int count = 1031;
  add_case({"1031 values"}, [](Operands& operands) {
    return Add{operands.dtype(), count, operands.input(count), operands.input(count),
               operands.output("sum", count)};
  });
  add_case({"1031 values"}, [](Operands& operands) {
    return Scale{operands.dtype(), count, operands.input(count), operands.wide_input(1),
                 operands.output("y", count)};
  });
});

}  // namespace
}  // namespace paraph
