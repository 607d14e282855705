// The limits that the driver puts on a launch.
#include <cuda_runtime.h>
#include <fmt/core.h>

#include <map>

#include "tools/emulator/card.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/global_memory.h"
#include "tools/emulator/scheduler.h"
#include "tools/emulator/stream.h"

namespace paraph::emulator {
namespace {

size_t& shared_limit_of(const void* kernel) {
  static std::map<const void*, size_t> limits;
  return limits.try_emplace(kernel, 48 << 10).first->second;
}

bool fits(dim3 shape, dim3 limit) {
  return shape.x > 0 && shape.y > 0 && shape.z > 0 && shape.x <= limit.x && shape.y <= limit.y &&
         shape.z <= limit.z;
}

cudaError_t report_shape(const char* what, dim3 shape) {
  return report(cudaErrorInvalidConfiguration, fmt::format("invalid launch: a {} of {} x {} x {}",
                                                           what, shape.x, shape.y, shape.z));
}

}  // namespace

cudaError_t opt_in_to_shared_memory(const void* kernel, int bytes) {
  if (static_cast<size_t>(bytes) > card().shared_bytes_per_block) {
    return report(cudaErrorInvalidValue,
                  fmt::format("invalid launch: {} bytes of shared memory, and the card has {}",
                              bytes, card().shared_bytes_per_block));
  }
  shared_limit_of(kernel) = bytes;
  return cudaSuccess;
}

cudaError_t launch_kernel(const cudaLaunchConfig_t& config, const void* kernel,
                          std::function<void()> thread) {
  const dim3 block = config.blockDim;
  if (!fits(block, {1024, 1024, 64}) || block.x * block.y * block.z > max_threads_per_block) {
    return report_shape("block", block);
  }
  if (!fits(config.gridDim, {0x7fffffff, 65535, 65535}))
    return report_shape("grid", config.gridDim);
  if (config.dynamicSmemBytes > shared_limit_of(kernel)) {
    return report(cudaErrorInvalidValue,
                  fmt::format("invalid launch: {} bytes of shared memory, with an opt-in to {}",
                              config.dynamicSmemBytes, shared_limit_of(kernel)));
  }
  watch_for_illegal_addresses();
  return enqueue(config.stream, [config, thread = std::move(thread)] {
    return with_device_memory([&] { return run_grid(config, thread); });
  });
}

}  // namespace paraph::emulator
