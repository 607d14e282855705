#pragma once

#include <driver_types.h>

#include <string>

namespace paraph::emulator {

// Keeps `message` for cudaGetErrorString and returns `status`.
cudaError_t report(cudaError_t status, std::string message);

// Inside a kernel: reports the fault with its block and thread, and abandons the launch.
[[noreturn]] void fault(cudaError_t status, std::string message);

// Turns a segmentation fault inside a kernel into a fault, and explains one that comes from the
// host touching device memory.
void watch_for_illegal_addresses();

}  // namespace paraph::emulator
