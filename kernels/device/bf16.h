#pragma once

#include <bit>
#include <cstdint>

#include "kernels/device/platform.h"

namespace paraph {

// The upper half of a float. It only stores: arithmetic widens it first.
struct bf16 {
  uint16_t bits;

  bf16() = default;

  // Rounds to nearest, ties to even, and keeps a NaN a NaN.
  PARAPH_HD explicit bf16(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const auto word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = is_nan ? 0x7fffU : (word + 0x7fffU + ((word >> 16) & 1U)) >> 16;
#endif
  }

  PARAPH_HD operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace paraph
