#include "tools/emulator/fault.h"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "tools/emulator/global_memory.h"
#include "tools/emulator/scheduler.h"
#include "tools/emulator/shared_memory.h"

namespace paraph::emulator {
namespace {

cudaError_t unread_status = cudaSuccess;
cudaError_t described_status = cudaSuccess;
// Never destroyed: static buffers are freed, and may report, after main has returned.
std::string& description = *new std::string("no error");
struct sigaction previous_action;

void on_segmentation_fault(int signal, siginfo_t* info, void*) {
  if (in_kernel()) {
    const char* space = is_near_shared_memory(info->si_addr) ? "shared" : "global";
    fault(cudaErrorIllegalAddress,
          fmt::format("out-of-bounds access to {} memory at {}", space, info->si_addr));
  }
  if (is_device_memory(info->si_addr, 1)) {
    std::fputs("emulated CUDA: the host touched device memory\n", stderr);
  }
  // On return the access repeats, and meets the handler that was there before ours.
  sigaction(signal, &previous_action, nullptr);
}

}  // namespace

cudaError_t report(cudaError_t status, std::string message) {
  description = std::move(message);
  return unread_status = described_status = status;
}

void fault(cudaError_t status, std::string message) {
  message += fmt::format(", in block ({}, {}, {}), thread ({}, {}, {})", blockIdx.x, blockIdx.y,
                         blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
  report(status, std::move(message));
  abandon_launch(status);
}

void watch_for_illegal_addresses() {
  [[maybe_unused]] static const int installed = [] {
    struct sigaction action = {};
    action.sa_sigaction = on_segmentation_fault;
    // The handler may never return, so it must not leave the signal blocked.
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    return sigaction(SIGSEGV, &action, &previous_action);
  }();
}

}  // namespace paraph::emulator

using namespace paraph::emulator;

cudaError_t cudaGetLastError() { return std::exchange(unread_status, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaSuccess) return "no error";
  return status == described_status ? description.c_str() : "an earlier error";
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's and the compiler's.

void __trap() { fault(cudaErrorLaunchFailure, "the kernel trapped"); }

// What -fsanitize=alignment passes to its handler, in both GCC and Clang.
struct CheckedAccess {
  const char* file;
  uint32_t line;
  uint32_t column;
  const void* type;
  uint8_t log2_alignment;
};

extern "C" void __ubsan_handle_type_mismatch_v1(const CheckedAccess* access, const void* address) {
  std::string message =
      address == nullptr
          ? fmt::format("null pointer at {}:{}", access->file, access->line)
          : fmt::format("misaligned address: {} is no multiple of {} at {}:{}", address,
                        1 << access->log2_alignment, access->file, access->line);
  if (in_kernel()) fault(cudaErrorMisalignedAddress, std::move(message));
  fmt::print(stderr, "{}\n", message);
  std::abort();
}

// NOLINTEND(bugprone-reserved-identifier)
