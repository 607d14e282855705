// The definition of dropout: one thread a value, each repeating its group's Philox call.
#include "kernels/device/for_each.cuh"
#include "kernels/dropout/dropout.h"

namespace paraph {
namespace {

template <class T>
void dropout(const Dropout& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    const uint32_t bits = kept_bits(*op.counter, op.layer, index / dropout_group, op.cutoff());
    const bool kept = (bits >> (index % dropout_group) & 1U) != 0;
    as<T>(op.y)[index] = T(kept ? as<T>(op.x)[index] * Wide<T>(op.kept_scale()) : 0);
  });
}

const Registration registration{plain_variant(dropout<bf16>, dropout<float>, dropout<double>)};

}  // namespace
}  // namespace paraph
