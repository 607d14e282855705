#include "tools/emulator/global_memory.h"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include <map>
#include <memory>
#include <vector>

#include "tools/emulator/card.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/guarded_memory.h"
#include "tools/emulator/stream.h"

namespace paraph::emulator {
namespace {

using Allocations = std::map<const void*, std::unique_ptr<GuardedMemory>, std::greater<>>;

// Never destroyed: static buffers are freed after main has returned.
Allocations& allocations() {
  static auto* const all = new Allocations;
  return *all;
}

size_t allocated_bytes = 0;

GuardedMemory* find_allocation(const void* address, size_t bytes) {
  const auto below = allocations().lower_bound(address);
  const bool found = below != allocations().end() && below->second->contains(address, bytes);
  return found ? below->second.get() : nullptr;
}

// Enqueues a copy or a fill, which needs no more than its own allocations opened.
cudaError_t enqueue_transfer(cudaStream_t stream, const std::vector<const void*>& on_device,
                             size_t bytes, const std::function<void()>& transfer) {
  if (bytes == 0) return cudaSuccess;
  return enqueue(stream, [=] {
    for (const void* address : on_device) {
      if (is_device_memory(address, bytes)) continue;
      return report(cudaErrorInvalidValue,
                    fmt::format("{} bytes at {} are not inside one allocation", bytes, address));
    }
    for (const void* address : on_device) find_allocation(address, bytes)->set_accessible(true);
    transfer();
    for (const void* address : on_device) find_allocation(address, bytes)->set_accessible(false);
    return cudaSuccess;
  });
}

}  // namespace

bool is_device_memory(const void* address, size_t bytes) {
  return find_allocation(address, bytes) != nullptr;
}

cudaError_t with_device_memory(const std::function<cudaError_t()>& work) {
  for (auto& [address, memory] : allocations()) memory->set_accessible(true);
  cudaError_t status = work();
  for (auto& [address, memory] : allocations()) {
    const std::byte* stray = memory->find_stray_write();
    if (stray != nullptr && status == cudaSuccess) {
      status = report(cudaErrorIllegalAddress,
                      fmt::format("out-of-bounds write to global memory, at byte {} of {}",
                                  stray - memory->data(), memory->size()));
    }
    memory->set_accessible(false);
  }
  return status;
}

}  // namespace paraph::emulator

using namespace paraph::emulator;

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (const cudaError_t status = reject_during_capture("cudaMalloc")) return status;
  if (bytes > memory_bytes - allocated_bytes) {
    return report(cudaErrorMemoryAllocation, "out of memory");
  }
  watch_for_illegal_addresses();
  auto allocation = std::make_unique<GuardedMemory>(bytes, 256);
  poison(allocation->data(), bytes);
  allocation->set_accessible(false);
  allocated_bytes += bytes;
  *memory = allocation->data();
  allocations()[*memory] = std::move(allocation);
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  if (memory == nullptr) return cudaSuccess;
  if (const cudaError_t status = reject_during_capture("cudaFree")) return status;
  const auto allocation = allocations().extract(memory);
  if (!allocation) return report(cudaErrorInvalidValue, "cudaFree of what was not allocated");
  allocated_bytes -= allocation.mapped()->size();
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = memory_bytes - allocated_bytes;
  *total = memory_bytes;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  std::vector<const void*> on_device;
  if (kind != cudaMemcpyDeviceToHost) on_device.push_back(to);
  if (kind != cudaMemcpyHostToDevice) on_device.push_back(from);
  return enqueue_transfer(stream, on_device, bytes, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  return enqueue_transfer(stream, {to}, bytes, [=] { std::memset(to, byte, bytes); });
}
