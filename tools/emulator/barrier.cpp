// The sixteen barriers of a block.
#include <cuda_runtime.h>
#include <fmt/core.h>

#include <array>

#include "tools/emulator/fault.h"
#include "tools/emulator/ptx_sm90.h"
#include "tools/emulator/scheduler.h"
#include "tools/emulator/warp.h"

namespace paraph::emulator {
namespace {

struct Barrier {
  std::vector<Thread*> waiting;
  int arrived = 0;
  int expected = 0;
  // Where the first thread called __syncthreads.
  const char* file = nullptr;
  int line = 0;
};

PerBlock<std::array<Barrier, 16>> barriers;

void arrive(Barrier& barrier, int threads) {
  if (barrier.arrived == 0) barrier.expected = threads;
  if (barrier.expected != threads) {
    fault(cudaErrorLaunchFailure, fmt::format("divergent barrier: it counts both {} and {} threads",
                                              barrier.expected, threads));
  }
  if (++barrier.arrived < threads) return;
  barrier.arrived = 0;
  barrier.file = nullptr;
  wake_all(barrier.waiting);
}

void wait_at(Barrier& barrier, int threads, const char* instruction) {
  barrier.waiting.push_back(current);
  arrive(barrier, threads);
  suspend(instruction);
}

// The hardware counts whole warps, so a warp gathers before it arrives.
Barrier& reach_named_barrier(int id, int threads) {
  static constexpr WarpInstruction instruction{"a named barrier", [](void* const*, uint32_t) {},
                                               true};
  if (id < 1 || id > 15 || threads <= 0 || threads % 32 != 0) {
    fault(cudaErrorIllegalInstruction, fmt::format("named barrier {} for {} threads", id, threads));
  }
  meet(instruction, nullptr);
  return (*barriers)[id];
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

void paraph::named_barrier_sync(int id, int threads) {
  wait_at(reach_named_barrier(id, threads), threads, "a named barrier");
}

void paraph::named_barrier_arrive(int id, int threads) {
  arrive(reach_named_barrier(id, threads), threads);
}
