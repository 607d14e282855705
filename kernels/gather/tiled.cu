// Gathering with one thread for each pack that is written, and a warp within one row. Backward, the
// warp looks through the indices 32 at a time and votes on which are its row's. Bound by memory.
#include <cuda_runtime.h>

#include "kernels/device/launch.cuh"
#include "kernels/device/pack.cuh"
#include "kernels/device/reduce.cuh"
#include "kernels/device/tiled_variant.h"
#include "kernels/gather/gather.h"

namespace paraph {
namespace {

constexpr int threads = 128;

// blockIdx.x is the row that is written.
template <class T>
__device__ int place_in_row() {
  return (blockIdx.y * threads + threadIdx.x) * pack_size<T>;
}

template <class T>
__global__ void __launch_bounds__(threads) forward_kernel(GatherForward op) {
  const int length = op.shape.row_length;
  const int place = place_in_row<T>();
  if (place >= length) return;
  const int32_t row = op.indices[blockIdx.x];
  store_pack(op.y, blockIdx.x * length + place,
             op.shape.has_row(row) ? load_pack<T>(op.x, row * length + place) : Pack<T>{});
}

template <class T>
__global__ void __launch_bounds__(threads) backward_kernel(GatherBackward op) {
  const int length = op.shape.row_length;
  const int place = place_in_row<T>();
  const int row = blockIdx.x;
  float sums[pack_size<T>] = {};
  for (int first = 0; first < op.shape.picks; first += warp_lanes) {
    const int own = first + threadIdx.x % warp_lanes;
    uint32_t votes = __ballot_sync(whole_warp, own < op.shape.picks && op.indices[own] == row);
    for (; votes != 0 && place < length; votes &= votes - 1) {
      const int pick = first + __ffs(static_cast<int>(votes)) - 1;
      const Pack<T> dy = load_pack<T>(op.dy, pick * length + place);
#pragma unroll
      for (int lane = 0; lane < pack_size<T>; ++lane) sums[lane] += dy[lane];
    }
  }
  if (place >= length) return;
  store_pack(op.dx, row * length + place, Pack<T>::of([&](int lane) { return sums[lane]; }));
}

int blocks_in_row(const GatherShape& shape, DType dtype) {
  return ceil_div(shape.row_length, threads * pack_size_of(dtype));
}

template <class T>
void forward(const GatherForward& op, const Context& context) {
  launch(context, forward_kernel<T>,
         {dim3(op.shape.picks, blocks_in_row(op.shape, op.dtype)), threads}, op);
}

template <class T>
void backward(const GatherBackward& op, const Context& context) {
  launch(context, backward_kernel<T>,
         {dim3(op.shape.rows, blocks_in_row(op.shape, op.dtype)), threads}, op);
}

template <class Kernel>
Variant<Kernel> for_whole_packs(Variant<Kernel> variant) {
  variant.supports = [](const Kernel& op, const DeviceInfo& /*device*/) {
    constexpr int tallest_grid = 65535;
    return op.shape.row_length % pack_size_of(op.dtype) == 0 &&
           blocks_in_row(op.shape, op.dtype) <= tallest_grid;
  };
  return variant;
}

const Registration registration{for_whole_packs(tiled_variant(forward<bf16>, forward<float>)),
                                for_whole_packs(tiled_variant(backward<bf16>, backward<float>))};

}  // namespace
}  // namespace paraph
