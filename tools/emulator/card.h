#pragma once

#include <cstddef>

namespace paraph::emulator {

// The GPU that the emulator stands in for.
struct Card {
  int compute_capability;
  size_t shared_bytes_per_block;
};

// Few, so that grids sized to fill the card stay small.
constexpr int multiprocessors = 4;
constexpr size_t memory_bytes = size_t{8} << 30;

// sm_90 unless PARAPH_EMULATED_SM names another. Tests may assign to it.
Card& card();
// Faults unless the card has `instruction`.
void require_card(int compute_capability, const char* instruction);

}  // namespace paraph::emulator
