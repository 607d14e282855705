// The barrier of a whole block.
#include <cuda_runtime.h>
#include <fmt/core.h>

#include <cstring>

#include "tools/emulator/fault.h"
#include "tools/emulator/scheduler.h"

namespace paraph::emulator {
namespace {

struct Barrier {
  std::vector<Thread*> waiting;
  // Where the first thread called __syncthreads.
  const char* file = nullptr;
  int line = 0;
};

PerBlock<Barrier> block_barrier;

}  // namespace
}  // namespace paraph::emulator

using namespace paraph::emulator;

void __syncthreads(const char* file, int line) {  // NOLINT(bugprone-reserved-identifier)
  Barrier& barrier = *block_barrier;
  if (barrier.file == nullptr) {
    barrier.file = file;
    barrier.line = line;
  }
  if (barrier.line != line || (barrier.file != file && std::strcmp(barrier.file, file) != 0)) {
    fault(cudaErrorLaunchFailure,
          fmt::format("divergent barrier: __syncthreads at {}:{} and at {}:{}", barrier.file,
                      barrier.line, file, line));
  }
  barrier.waiting.push_back(current);
  if (std::ssize(barrier.waiting) == block_size()) {
    barrier.file = nullptr;
    wake_all(barrier.waiting);
  }
  suspend("__syncthreads");
}
