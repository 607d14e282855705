// Runs a grid on one host thread: one block after another, and within a block one CUDA thread at a
// time, each until it must wait for another.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace paraph::emulator {

class Fiber;

constexpr unsigned max_threads_per_block = 1024;

struct Thread {
  uint3 index;
  int rank;  // in the block, x fastest
  const char* waits_at;
  Fiber* fiber;  // null until it starts

  int lane() const { return rank % 32; }
  int warp() const { return rank / 32; }
};

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& kernel);
[[noreturn]] void abandon_launch(cudaError_t status);
// Restarts the shuffling of blocks, warps and lanes. PARAPH_EMULATED_SEED is the first seed.
void seed_thread_order(uint64_t seed);
// From the same sequence, for the order of a graph's nodes.
int draw_below(int count);

// The running thread; null on the host.
extern Thread* current;
inline bool in_kernel() { return current != nullptr; }
int block_size();

// Stops the running thread until it is woken. `instruction` names the wait in a deadlock's report.
void suspend(const char* instruction);
// Returns when every other thread has gone as far as it can. Asynchronous reads are put off like
// this, so that whoever overwrites their source too early gets the chance to.
void let_others_run();
// Lanes that are woken together run before anything else does, so a warp gets as far ahead of the
// others as the kernel's barriers allow. That is what exposes a missing one.
void wake_lanes(int warp, uint32_t lanes);
// Wakes threads of any warps, in a shuffled order, and empties the list.
void wake_all(std::vector<Thread*>& waiting);

// Counts blocks over all launches.
extern uint64_t block_serial;
void at_block_exit(std::function<void()> check);

// State that starts afresh with each block, at no cost to blocks that never use it. If it has a
// check_at_exit(), that runs after the block's last thread.
template <class State>
class PerBlock {
 public:
  State* operator->() { return &**this; }
  State& operator*() {
    if (serial_ != block_serial) start();
    return *state_;
  }

 private:
  void start() {
    state_.emplace();
    serial_ = block_serial;
    if constexpr (requires(State state) { state.check_at_exit(); }) {
      at_block_exit([this] { state_->check_at_exit(); });
    }
  }

  std::optional<State> state_;
  uint64_t serial_ = 0;
};

}  // namespace paraph::emulator
