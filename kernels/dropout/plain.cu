// The definition of dropout: one thread a value, each repeating its group's Philox call.
#include "kernels/device/for_each.cuh"
#include "kernels/dropout/dropout.h"

namespace paraph {
namespace {

template <class T>
void dropout(const Dropout& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    as<T>(op.y)[index] = T(op.mask.apply<Wide<T>>(index, as<T>(op.x)[index]));
  });
}

const Registration registration{plain_variant(dropout<bf16>, dropout<float>, dropout<double>)};

}  // namespace
}  // namespace paraph
