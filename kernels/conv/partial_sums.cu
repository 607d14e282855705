// A lane owns four adjacent weights. The warps of a block share those 128 weights and take the
// splits in turn, so that even a small gradient keeps many loads in flight. Bound by L2, where the
// partial sums have just been written.
#include "kernels/conv/partial_sums.cuh"
#include "kernels/device/launch.cuh"
#include "kernels/device/ptx.cuh"

namespace paraph {
namespace {

constexpr int warps = 8;
constexpr int weights_a_block = 32 * 4;

__global__ void __launch_bounds__(32 * warps) add_up_kernel(PartialSums partial, float* dweight) {
  const int first = blockIdx.x * weights_a_block;
  const int own = first + threadIdx.x % 32 * 4;
  float4 sum = {0, 0, 0, 0};
  if (own < partial.count) {
#pragma unroll 8
    for (int split = threadIdx.x / 32; split < partial.splits; split += warps) {
      const float4 term = *reinterpret_cast<const float4*>(partial.of_split(split) + own);
      sum = {sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w};
    }
  }
  shared_memory<float4>()[threadIdx.x] = sum;
  __syncthreads();

  const int weight = first + threadIdx.x;
  if (threadIdx.x >= weights_a_block || weight >= partial.count) return;
  float total = 0;
#pragma unroll
  for (int warp = 0; warp < warps; ++warp) {
    total += shared_memory<float>()[warp * weights_a_block + threadIdx.x];
  }
  dweight[weight] = total;
}

}  // namespace

void add_up(const PartialSums& partial, float* dweight, const Context& context) {
  launch(context, add_up_kernel,
         {dim3(ceil_div(partial.count, weights_a_block)), 32 * warps, 32 * warps * sizeof(float4)},
         partial, dweight);
}

}  // namespace paraph
