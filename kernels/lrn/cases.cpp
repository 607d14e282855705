#include "kernels/check/kernel_case.h"
#include "kernels/lrn/lrn.h"

namespace paraph {
namespace {

const CaseRegistration registration([] {
  constexpr Columns shape{37, 16};
  constexpr LrnSettings settings{.alpha = 8};
  add_case({"37x16"}, [=](Operands& operands) {
    return LrnForward{operands.dtype(), shape, settings, operands.input(shape.count()),
                      operands.output("y", shape.count())};
  });
  add_case({"37x16"}, [=](Operands& operands) {
    return LrnBackward{operands.dtype(),
                       shape,
                       settings,
                       operands.input(shape.count()),
                       operands.input(shape.count()),
                       operands.output("dx", shape.count())};
  });
});

}  // namespace
}  // namespace paraph
