#include "tools/emulator/warp.h"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include "tools/emulator/fault.h"
#include "tools/emulator/scheduler.h"

namespace paraph::emulator {
namespace {

struct Warp {
  uint32_t live;
  uint32_t waiting;
  const WarpInstruction* instructions[32];
  uint32_t masks[32];
  void* operands[32];
};

Warp warps[max_threads_per_block / 32];

uint32_t lanes_needed(const Warp& warp, int lane) {
  return warp.instructions[lane]->is_aligned ? ~0U : warp.masks[lane] & warp.live;
}

// Executes what `lane` waits at, if all the lanes that it names are there, and wakes them.
void try_to_execute(Warp& warp, int lane) {
  const uint32_t lanes = lanes_needed(warp, lane);
  if ((warp.waiting & lanes) != lanes) return;
  for (uint32_t rest = lanes; rest != 0; rest &= rest - 1) {
    const int other = std::countr_zero(rest);
    if (warp.instructions[other] != warp.instructions[lane]) return;
    if (warp.masks[other] != warp.masks[lane]) return;
  }
  warp.instructions[lane]->execute(warp.operands, lanes);
  warp.waiting &= ~lanes;
  wake_lanes(current->warp(), lanes);
}

struct ShuffleOperands {
  uint64_t offered;
  int source;
  uint64_t received;
};

void execute_shuffle(void* const* operands, uint32_t lanes) {
  for (uint32_t rest = lanes; rest != 0; rest &= rest - 1) {
    auto& own = *static_cast<ShuffleOperands*>(operands[std::countr_zero(rest)]);
    // What an absent lane gives is undefined, so it is poison here.
    const bool is_present = (lanes >> own.source & 1) != 0;
    own.received =
        is_present ? static_cast<ShuffleOperands*>(operands[own.source])->offered : ~0ULL;
  }
}

// Lanes shuffle within groups of `width`. One whose source is out of reach keeps its own value.
int source_lane(Shuffle mode, int lane, int operand, int width) {
  const int first = lane & -width;
  const int last = first + width - 1;
  switch (mode) {
    case Shuffle::index:
      return first + (operand & (width - 1));
    case Shuffle::up:
      return lane - operand >= first ? lane - operand : lane;
    case Shuffle::down:
      return lane + operand <= last ? lane + operand : lane;
    default:
      return (lane ^ operand) <= last ? lane ^ operand : lane;
  }
}

void execute_ballot(void* const* operands, uint32_t lanes) {
  uint32_t votes = 0;
  for (uint32_t rest = lanes; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    votes |= *static_cast<uint32_t*>(operands[lane]) << lane;
  }
  for (uint32_t rest = lanes; rest != 0; rest &= rest - 1) {
    *static_cast<uint32_t*>(operands[std::countr_zero(rest)]) = votes;
  }
}

}  // namespace

void meet(const WarpInstruction& instruction, void* operands, uint32_t mask) {
  Warp& warp = warps[current->warp()];
  const int lane = current->lane();
  if ((mask >> lane & 1) == 0) {
    fault(cudaErrorIllegalInstruction,
          fmt::format("the mask {:#x} of {} leaves out its own lane", mask, instruction.name));
  }
  warp.instructions[lane] = &instruction;
  warp.masks[lane] = mask;
  warp.operands[lane] = operands;
  warp.waiting |= 1U << lane;
  try_to_execute(warp, lane);
  suspend(instruction.name);
}

uint32_t start_warp(int warp) {
  warps[warp].waiting = 0;
  return warps[warp].live = ~0U >> max(0, 32 * (warp + 1) - block_size());
}

void leave_warp() {
  Warp& warp = warps[current->warp()];
  warp.live &= ~(1U << current->lane());
  for (int lane = 0; lane < 32 && warp.waiting != 0; ++lane) {
    if ((warp.waiting >> lane & 1) != 0) try_to_execute(warp, lane);
  }
}

uint64_t shuffle_bits(Shuffle mode, unsigned mask, uint64_t bits, int operand, int width) {
  static constexpr WarpInstruction instructions[] = {{"__shfl_sync", execute_shuffle},
                                                     {"__shfl_up_sync", execute_shuffle},
                                                     {"__shfl_down_sync", execute_shuffle},
                                                     {"__shfl_xor_sync", execute_shuffle}};
  if (width > 32 || !std::has_single_bit<unsigned>(width)) {
    fault(cudaErrorIllegalInstruction, fmt::format("a shuffle of width {}", width));
  }
  ShuffleOperands operands{bits, source_lane(mode, current->lane(), operand & 31, width)};
  meet(instructions[static_cast<int>(mode)], &operands, mask);
  return operands.received;
}

}  // namespace paraph::emulator

using namespace paraph::emulator;

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.

void __syncwarp(unsigned mask) {
  static constexpr WarpInstruction instruction{"__syncwarp", [](void* const*, uint32_t) {}};
  meet(instruction, nullptr, mask);
}

unsigned __ballot_sync(unsigned mask, int predicate) {
  static constexpr WarpInstruction instruction{"__ballot_sync", execute_ballot};
  uint32_t votes = predicate != 0 ? 1 : 0;
  meet(instruction, &votes, mask);
  return votes;
}

// NOLINTEND(bugprone-reserved-identifier)
