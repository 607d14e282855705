// The sixteen barriers of a block.
#include <cuda_runtime.h>
#include <fmt/core.h>

#include <array>

#include "tools/emulator/fault.h"
#include "tools/emulator/scheduler.h"

namespace paraph::emulator {
namespace {

struct Barrier {
  std::vector<Thread*> waiting;
  int expected = 0;
  // Where the first thread called __syncthreads.
  const char* file = nullptr;
  int line = 0;
};

PerBlock<std::array<Barrier, 16>> barriers;

void wait_at(Barrier& barrier, int threads, const char* instruction) {
  if (barrier.waiting.empty()) barrier.expected = threads;
  if (barrier.expected != threads) {
    fault(cudaErrorLaunchFailure, fmt::format("divergent barrier: it counts both {} and {} threads",
                                              barrier.expected, threads));
  }
  barrier.waiting.push_back(current);
  if (std::ssize(barrier.waiting) == threads) {
    barrier.file = nullptr;
    wake_all(barrier.waiting);
  }
  suspend(instruction);
}

}  // namespace
}  // namespace paraph::emulator

using namespace paraph::emulator;

void __syncthreads(const char* file, int line) {  // NOLINT(bugprone-reserved-identifier)
  Barrier& barrier = barriers->front();
  if (barrier.file == nullptr) {
    barrier.file = file;
    barrier.line = line;
  }
  if (barrier.line != line || (barrier.file != file && std::strcmp(barrier.file, file) != 0)) {
    fault(cudaErrorLaunchFailure,
          fmt::format("divergent barrier: __syncthreads at {}:{} and at {}:{}", barrier.file,
                      barrier.line, file, line));
  }
  wait_at(barrier, block_size(), "__syncthreads");
}
