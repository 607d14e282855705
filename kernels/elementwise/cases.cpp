#include "kernels/check/kernel_case.h"
#include "kernels/elementwise/add_many.h"

namespace paraph {
namespace {

// For a network's shape, `values` counts those of one image.
void add_sum_case(const CaseLabel& label, int values) {
  add_case(label, [values, per_image = label.is_network_shape](Operands& operands) {
    const int64_t count = int64_t{values} * (per_image ? operands.images() : 1);
    return Add{operands.dtype(), count, operands.input(count), operands.input(count),
               operands.output("sum", count)};
  });
}

const CaseRegistration registration([] {
  constexpr int count = 1031;
  add_sum_case({"idn stage1", true}, 57 * 110 * 32);
  add_sum_case({"1031 values"}, count);
  add_sum_case({"2056 values"}, 2056);
  add_case({"70 sums of 1 to 23,806 values"}, [](Operands& operands) {
    AddMany many{operands.dtype()};
    for (int64_t index = 0; index < 70; ++index) {
      const int64_t values = 1 + 5 * index * index;
      many.sums.push_back({operands.dtype(), values, operands.input(values), operands.input(values),
                           operands.output("sum", values)});
    }
    return many;
  });
  add_case({"1031 values"}, [](Operands& operands) {
    return Scale{operands.dtype(), count, operands.input(count), operands.wide_input(1),
                 operands.output("y", count)};
  });
});

}  // namespace
}  // namespace paraph
