// A sum with one thread a pack. Bound by memory.
#include "kernels/device/launch.cuh"
#include "kernels/device/pack.cuh"
#include "kernels/elementwise/elementwise.h"

namespace paraph {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void __launch_bounds__(threads) add_kernel(Add op) {
  const int pack = blockIdx.x * threads + threadIdx.x;
  if (pack >= op.count / pack_size<T>) return;
  const int index = pack * pack_size<T>;
  const Pack<T> left = load_pack<T>(op.left, index);
  const Pack<T> right = load_pack<T>(op.right, index);
  store_pack(op.sum, index, Pack<T>::of([&](int lane) { return left[lane] + right[lane]; }));
}

template <class T>
void add(const Add& op, const Context& context) {
  const dim3 blocks(ceil_div<int64_t>(op.count, threads * pack_size<T>));
  launch(context, add_kernel<T>, {blocks, threads}, op);
}

const Registration registration{Variant<Add>{
    .name = "tiled",
    .rung = Rung::tiled,
    .supports = [](const Add& op,
                   const DeviceInfo& /*device*/) { return op.count % pack_size_of(op.dtype) == 0; },
    .run = by_dtype(add<bf16>, add<float>)}};

}  // namespace
}  // namespace paraph
