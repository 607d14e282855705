// One thread a value.
#include "kernels/device/for_each.cuh"
#include "kernels/elementwise/add_many.h"

namespace paraph {
namespace {

template <class T>
void add(const Add& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    as<T>(op.sum)[index] = T(as<T>(op.left)[index] + as<T>(op.right)[index]);
  });
}

template <class T>
void add_many(const AddMany& op, const Context& context) {
  for (const Add& sum : op.sums) add<T>(sum, context);
}

template <class T>
void scale(const Scale& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    as<T>(op.y)[index] = T(as<T>(op.x)[index] * *as<Wide<T>>(op.factor));
  });
}

const Registration registration{plain_variant(add<bf16>, add<float>, add<double>),
                                plain_variant(add_many<bf16>, add_many<float>, add_many<double>),
                                plain_variant(scale<bf16>, scale<float>, scale<double>)};

}  // namespace
}  // namespace paraph
