#pragma once

#include <driver_types.h>

#include <functional>

namespace paraph::emulator {

// Whether the whole range lies inside one allocation.
bool is_device_memory(const void* address, size_t bytes);

// Device memory is inaccessible except during this call. It reports the failure of `work`, or else
// any write that `work` made just outside an allocation.
cudaError_t with_device_memory(const std::function<cudaError_t()>& work);

}  // namespace paraph::emulator
