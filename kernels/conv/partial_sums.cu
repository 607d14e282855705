// A lane owns four adjacent weights. The warps of a block share those 128 weights and take eight
// splits each, so that even a small gradient has all its loads in flight at once. Bound by L2,
// where the partial sums have just been written.
#include <algorithm>

#include "kernels/conv/partial_sums.cuh"
#include "kernels/device/launch.cuh"
#include "kernels/device/ptx.cuh"

namespace paraph {
namespace {

constexpr int splits_a_round = 8;
constexpr int most_warps = 32;

__device__ void add_to(float4& sum, const float4& term) {
  sum = {sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w};
}

__global__ void __launch_bounds__(32 * most_warps)
    add_up_kernel(PartialSums partial, float* dweight) {
  const int own = (blockIdx.x * 32 + threadIdx.x) * 4;
  const int warps = blockDim.y;
  float4 sum = {};
  for (int first = threadIdx.y * splits_a_round; first < partial.splits && own < partial.count;
       first += warps * splits_a_round) {
    float4 terms[splits_a_round] = {};
#pragma unroll
    for (int index = 0; index < splits_a_round; ++index) {
      if (first + index >= partial.splits) continue;
      terms[index] = *reinterpret_cast<const float4*>(partial.of_split(first + index) + own);
    }
#pragma unroll
    for (const float4& term : terms) add_to(sum, term);
  }
  float4* by_warp = shared_memory<float4>() + threadIdx.x;
  by_warp[32 * threadIdx.y] = sum;
  __syncthreads();

  if (threadIdx.y > 0) return;
  for (int warp = 1; warp < warps; ++warp) add_to(sum, by_warp[32 * warp]);
  const float totals[] = {sum.x, sum.y, sum.z, sum.w};
#pragma unroll
  for (int index = 0; index < 4; ++index) {
    if (own + index < partial.count) dweight[own + index] = totals[index];
  }
}

}  // namespace

void add_up(const PartialSums& partial, float* dweight, const Context& context) {
  const int warps = std::min(ceil_div(partial.splits, splits_a_round), most_warps);
  launch(context, add_up_kernel,
         {dim3(ceil_div(partial.count, 32 * 4)), dim3(32, warps), 32 * warps * sizeof(float4)},
         partial, dweight);
}

}  // namespace paraph
