#pragma once

#include <cstdint>

#include "kernels/device/platform.h"

namespace paraph {

struct PhiloxWords {
  uint32_t x, y, z, w;
};

// Philox4x32-10 (Salmon et al. 2011): 128 random bits as a pure function of a counter and a key, so
// any thread can compute any draw, in any order, and again in the backward pass.
PARAPH_HD inline PhiloxWords philox(PhiloxWords counter, uint64_t key) {
  auto key_low = static_cast<uint32_t>(key);
  auto key_high = static_cast<uint32_t>(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53U} * counter.x;
    const uint64_t second = uint64_t{0xCD9E8D57U} * counter.z;
    counter = {
        static_cast<uint32_t>(second >> 32) ^ counter.y ^ key_low, static_cast<uint32_t>(second),
        static_cast<uint32_t>(first >> 32) ^ counter.w ^ key_high, static_cast<uint32_t>(first)};
    key_low += 0x9E3779B9U;
    key_high += 0xBB67AE85U;
  }
  return counter;
}

}  // namespace paraph
