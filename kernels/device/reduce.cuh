// Sums across threads. Their order is fixed, so they repeat bit for bit.
#pragma once

#include <cuda_runtime.h>

namespace paraph {

constexpr int warp_lanes = 32;
constexpr unsigned whole_warp = ~0U;

// Gives each lane the sum over all lanes.
template <class Real>
__device__ Real warp_sum(Real value) {
#pragma unroll
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(whole_warp, value, distance);
  }
  return value;
}

// Gives each thread the sum over all warps of the value in its own lane. `scratch` is shared memory
// with a value for each thread, and is free again on return.
template <class Real>
__device__ Real sum_across_warps(Real value, Real* scratch) {
  scratch[threadIdx.x] = value;
  __syncthreads();
  Real sum = 0;
  for (unsigned thread = threadIdx.x % warp_lanes; thread < blockDim.x; thread += warp_lanes) {
    sum += scratch[thread];
  }
  __syncthreads();
  return sum;
}

}  // namespace paraph
