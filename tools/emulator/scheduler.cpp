#include "tools/emulator/scheduler.h"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <utility>

#include "kernels/device/random.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/fiber.h"
#include "tools/emulator/shared_memory.h"
#include "tools/emulator/warp.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace paraph::emulator {

Thread* current = nullptr;
uint64_t block_serial = 0;

namespace {

using LanesByWarp = std::array<uint32_t, max_threads_per_block / 32>;

uint64_t first_seed() {
  const char* setting = std::getenv("PARAPH_EMULATED_SEED");
  return setting != nullptr ? std::strtoull(setting, nullptr, 10) : 0;
}

Random order(first_seed());

// The launch.
const std::function<void()>* kernel_body;
cudaError_t launch_status;
uint64_t block_count, blocks_started, first_block;
bool blocks_descend;

// The block.
std::vector<Thread> threads;
std::vector<Thread*> ready;  // a stack
std::vector<int> warp_order;
int lane_flip;  // lanes run in the order of lane ^ lane_flip
size_t live_threads;
std::vector<std::function<void()>> exit_checks;

// A fiber takes one new thread after another until one of them waits, so a kernel with no meeting
// point runs as a plain loop.
std::deque<Fiber> fibers;
std::vector<Fiber*> idle_fibers;
Fiber host;
Fiber* running = &host;

void switch_to(Fiber& next) {
  if (&next != running) std::exchange(running, &next)->switch_to(next);
}

uint3 unflatten(uint64_t rank, dim3 shape) {
  return {static_cast<unsigned>(rank % shape.x), static_cast<unsigned>(rank / shape.x % shape.y),
          static_cast<unsigned>(rank / shape.x / shape.y)};
}

void wake_shuffled(const LanesByWarp& lanes) {
  order.shuffle(warp_order);
  lane_flip = order.below(32);
  for (const int warp : warp_order) wake_lanes(warp, lanes[warp]);
}

void start_block() {
  const uint64_t step = blocks_descend ? block_count - blocks_started : blocks_started;
  blockIdx = unflatten((first_block + step) % block_count, gridDim);
  ++blocks_started;
  ++block_serial;
  poison_shared_memory();
  exit_checks.clear();
  live_threads = threads.size();
  LanesByWarp lanes{};
  for (const int warp : warp_order) lanes[warp] = start_warp(warp);
  wake_shuffled(lanes);
}

void finish_block() {
  check_shared_memory_margins();
  for (const auto& check : exit_checks) check();
}

void make_current(Thread& thread) {
  current = &thread;
  threadIdx = thread.index;
}

[[noreturn]] void fault_on_deadlock() {
  std::string others;
  Thread* first = nullptr;
  for (Thread& thread : threads) {
    if (thread.fiber == nullptr) continue;
    if (first == nullptr) first = &thread;
    if (others.empty() && std::strcmp(thread.waits_at, first->waits_at) != 0) {
      others = fmt::format(" (thread {} waits at {})", thread.rank, thread.waits_at);
    }
  }
  make_current(*first);
  std::string message = fmt::format(
      "deadlock or divergent barrier: {} threads have exited and {} wait{}; stuck at {}",
      threads.size() - live_threads, live_threads, std::exchange(others, {}), first->waits_at);
  fault(cudaErrorLaunchFailure, std::move(message));
}

// Sets `current` to the thread that runs next, or to null when the grid is done.
void advance() {
  if (ready.empty()) {
    if (live_threads > 0) fault_on_deadlock();
    if (blocks_started > 0) finish_block();
    if (blocks_started == block_count) {
      current = nullptr;
      return;
    }
    start_block();
  }
  make_current(*ready.back());
  ready.pop_back();
}

void run_threads();

Fiber& fiber_of_current() {
  if (current == nullptr) return host;
  if (current->fiber == nullptr) {
    if (idle_fibers.empty()) idle_fibers.push_back(&fibers.emplace_back(run_threads));
    current->fiber = idle_fibers.back();
    idle_fibers.pop_back();
  }
  return *current->fiber;
}

void run_threads() {
  while (true) {
    (*kernel_body)();
    leave_warp();
    current->fiber = nullptr;
    --live_threads;
    advance();
    if (current != nullptr && current->fiber == nullptr) {
      current->fiber = running;
    } else {
      idle_fibers.push_back(running);
      switch_to(fiber_of_current());
    }
  }
}

}  // namespace

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& kernel) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  kernel_body = &kernel;
  launch_status = cudaSuccess;
  block_count = uint64_t{gridDim.x} * gridDim.y * gridDim.z;
  blocks_started = 0;
  first_block = order.bits() % block_count;
  blocks_descend = order.chance(0.5);
  allocate_shared_memory(config.dynamicSmemBytes);

  threads.resize(blockDim.x * blockDim.y * blockDim.z);
  for (int rank = 0; rank < block_size(); ++rank) threads[rank] = {unflatten(rank, blockDim), rank};
  warp_order.resize(ceil_div(block_size(), 32));
  std::iota(warp_order.begin(), warp_order.end(), 0);
  ready.clear();
  live_threads = 0;

  advance();
  switch_to(fiber_of_current());
  if (launch_status != cudaSuccess) {
    idle_fibers.clear();
    fibers.clear();
  }
  return launch_status;
}

void abandon_launch(cudaError_t status) {
  launch_status = status;
  current = nullptr;
  switch_to(host);
  std::abort();
}

void seed_thread_order(uint64_t seed) { order = Random(seed); }

int draw_below(int count) { return order.below(count); }

void at_block_exit(std::function<void()> check) { exit_checks.push_back(std::move(check)); }

int block_size() { return static_cast<int>(threads.size()); }

void suspend(const char* instruction) {
  current->waits_at = instruction;
  advance();
  switch_to(fiber_of_current());
}

void let_others_run() {
  ready.insert(ready.begin(), current);
  suspend("nothing");
}

void wake_lanes(int warp, uint32_t lanes) {
  for (int position = 0; position < 32 && lanes != 0; ++position) {
    const int lane = position ^ lane_flip;
    if ((lanes >> lane & 1) != 0) ready.push_back(&threads[warp * 32 + lane]);
  }
}

void wake_all(std::vector<Thread*>& waiting) {
  if (waiting.empty()) return;
  LanesByWarp lanes{};
  for (const Thread* thread : waiting) lanes[thread->warp()] |= 1U << thread->lane();
  waiting.clear();
  wake_shuffled(lanes);
}

}  // namespace paraph::emulator
