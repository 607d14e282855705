#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "kernels/device/context.h"

namespace paraph {

void check_cuda(cudaError_t status);

struct LaunchShape {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
};

// `kernel<<<...>>>(arguments...)` on the device's stream, checked, and in plain C++ so that the
// host compiler can read it too.
template <class... Parameters, class... Arguments>
void launch(const Context& context, void (*kernel)(Parameters...), const LaunchShape& shape,
            const Arguments&... arguments) {
  constexpr size_t shared_bytes_without_opt_in = 48 << 10;
  if (shape.shared_bytes > shared_bytes_without_opt_in) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(shape.shared_bytes)));
  }
  cudaLaunchConfig_t config{};
  config.gridDim = shape.grid;
  config.blockDim = shape.block;
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = static_cast<cudaStream_t>(context.device.stream());
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace paraph
