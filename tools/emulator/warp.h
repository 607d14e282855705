// Instructions that the lanes of a warp execute together.
#pragma once

#include <cstdint>

namespace paraph::emulator {

struct WarpInstruction {
  const char* name;
  // Runs once, when the last lane has arrived. `operands[lane]` is what that lane brought, for
  // each lane in `lanes`.
  void (*execute)(void* const* operands, uint32_t lanes);
  // PTX's `.aligned`: all 32 lanes take part. Otherwise lanes that have exited are excused.
  bool is_aligned;
};

// Waits for the lanes in `mask` to reach the same instruction.
void meet(const WarpInstruction& instruction, void* operands, uint32_t mask = ~0U);

// The scheduler's side. start_warp returns the lanes that exist.
uint32_t start_warp(int warp);
void leave_warp();

}  // namespace paraph::emulator
