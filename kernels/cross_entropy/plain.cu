// One thread a pair, then one to add up. A step has a few hundred pairs, so no other rung pays.
#include "kernels/cross_entropy/cross_entropy.h"
#include "kernels/device/for_each.cuh"
#include "kernels/sigmoid/sigmoid.h"

namespace paraph {
namespace {

template <class T>
void cross_entropy(const CrossEntropyLoss& op, const Context& context) {
  using Real = Wide<T>;
  Real* losses = as<Real>(context.workspace);
  for_each_index(context, op.pair_count, [=] PARAPH_HD(int64_t index) {
    const Pair pair = op.pairs[index];
    Real loss = 0;
    for (int at = 0; at < op.head_count; ++at) {
      const LogitHead& head = op.heads[at];
      const Real logit = Real(op.sharpness) * (as<T>(head.logits)[index] - Real(op.centre));
      const Real weight = Real(head.weight) * pair.weight;
      loss += weight * cross_entropy_of(logit, pair.forged != 0);
      const Real slope = pair.forged ? -logistic(-logit) : logistic(logit);
      as<T>(head.gradient)[index] = T(weight * slope * Real(op.sharpness));
    }
    losses[index] = loss;
  });
  for_each_index(context, 1, [=] PARAPH_HD(int64_t /*index*/) {
    Real loss = 0;
    for (int index = 0; index < op.pair_count; ++index) loss += losses[index];
    *as<Real>(op.loss) = loss;
  });
}

const Registration registration{Variant<CrossEntropyLoss>{
    .name = "plain",
    .rung = Rung::plain,
    .workspace_bytes =
        [](const CrossEntropyLoss& op, const DeviceInfo& /*device*/) {
          return op.pair_count * size_of(wide(op.dtype));
        },
    .run = by_dtype(cross_entropy<bf16>, cross_entropy<float>, cross_entropy<double>)}};

}  // namespace
}  // namespace paraph
