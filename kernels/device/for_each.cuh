#pragma once

#include <cstdint>

#include "kernels/device/context.h"
#include "kernels/device/platform.h"

#if defined(__CUDACC__) || defined(PARAPH_EMULATED)
#define PARAPH_HAS_CUDA
#include "kernels/device/launch.cuh"
#endif

namespace paraph {

#ifdef PARAPH_HAS_CUDA
template <class Body>
__global__ void for_each_kernel(int64_t count, Body body) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) body(index);
}
#endif

// Calls `body(index)` for every index below `count`, in no order: one CUDA thread each, or shared
// out among the CPU's threads. This is what lets a `plain` kernel be written once.
template <class Body>
void for_each_index(const Context& context, int64_t count, Body body) {
  if (count == 0) return;
#ifdef PARAPH_HAS_CUDA
  if (context.device.info().is_cuda) {
    constexpr int threads = 128;
    const auto blocks = static_cast<unsigned>(ceil_div<int64_t>(count, threads));
    launch(context, for_each_kernel<Body>, {blocks, threads}, count, body);
    return;
  }
#endif
  static_cast<void>(context);
#pragma omp parallel for schedule(static) if (count > 1)
  for (int64_t index = 0; index < count; ++index) body(index);
}

}  // namespace paraph
