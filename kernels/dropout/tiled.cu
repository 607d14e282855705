// Dropout with one thread for each Philox call and the group of values that it decides. The ten
// rounds run while the load is in flight, so memory bounds it.
#include "kernels/device/launch.cuh"
#include "kernels/device/pack.cuh"
#include "kernels/dropout/dropout.h"

namespace paraph {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void __launch_bounds__(threads) dropout_kernel(Dropout op) {
  constexpr int packs = dropout_group / pack_size<T>;
  const int group = blockIdx.x * threads + threadIdx.x;
  if (group >= op.count / dropout_group) return;
  const int first = group * dropout_group;
  Pack<T> x[packs];
#pragma unroll
  for (int pack = 0; pack < packs; ++pack)
    x[pack] = load_pack<T>(op.x, first + pack * pack_size<T>);
  const auto kept = op.mask.from<float>(first);
#pragma unroll
  for (int pack = 0; pack < packs; ++pack) {
    const auto y =
        Pack<T>::of([&](int lane) { return kept(pack * pack_size<T> + lane, x[pack][lane]); });
    store_pack(op.y, first + pack * pack_size<T>, y);
  }
}

template <class T>
void dropout(const Dropout& op, const Context& context) {
  const dim3 blocks(ceil_div<int64_t>(op.count, threads * dropout_group));
  launch(context, dropout_kernel<T>, {blocks, threads}, op);
}

const Registration registration{Variant<Dropout>{
    .name = "tiled",
    .rung = Rung::tiled,
    .supports = [](const Dropout& op,
                   const DeviceInfo& /*device*/) { return op.count % dropout_group == 0; },
    .run = by_dtype(dropout<bf16>, dropout<float>)}};

}  // namespace
}  // namespace paraph
