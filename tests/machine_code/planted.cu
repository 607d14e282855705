// Kernels with one fault each, and their sound twins. The test picks one with -D.
#include "kernels/device/ptx_sm90.cuh"

namespace paraph {
namespace {

#if defined(SPILLS) || defined(IN_REGISTERS)
#ifdef SPILLS
constexpr int count = 96;
#else
constexpr int count = 8;
#endif

// These bounds leave a thread 64 registers.
__global__ void __launch_bounds__(1024, 1) kernel(float* values, int rounds) {
  float sums[count] = {};
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int at = 0; at < count; ++at) sums[at] += values[round * count + at + threadIdx.x];
  }
#pragma unroll
  for (int at = 0; at < count; ++at) values[at * blockDim.x + threadIdx.x] = sums[at];
}
#endif

#if defined(SERIALISED) || defined(OVERLAPPED) || defined(WGMMA_SPILLS)
__global__ void __launch_bounds__(1024, 1) kernel(float* values, uint64_t left, uint64_t right) {
#ifdef WGMMA_SPILLS
  float held[96];
#pragma unroll
  for (int at = 0; at < 96; ++at) held[at] = static_cast<volatile float*>(values)[at];
#endif
  float sums[16] = {};
  pin_registers(sums);
  wgmma_fence();
#pragma unroll
  for (int step = 0; step < 4; ++step) {
    wgmma_m64k16<Major::k, Major::k>(sums, left + step, right + step);
#ifdef SERIALISED
    sums[0] *= values[0];  // while the wgmma is still writing it
#endif
  }
  wgmma_commit();
  wgmma_wait<0>(sums);
#pragma unroll
  for (int at = 0; at < 16; ++at) values[at * blockDim.x + threadIdx.x] = sums[at];
#ifdef WGMMA_SPILLS
#pragma unroll
  for (int at = 0; at < 96; ++at) static_cast<volatile float*>(values)[at + 1] = held[at];
#endif
}
#endif

}  // namespace

const void* kept() { return reinterpret_cast<const void*>(kernel); }

}  // namespace paraph
