#pragma once

#include <cstdint>

#include "kernels/device/platform.h"

namespace paraph {

// A Word is 32 bits, or a vector of such that has its own ^ and multiply_wide.
template <class Word>
struct PhiloxBlock {
  Word x, y, z, w;
};

using PhiloxWords = PhiloxBlock<uint32_t>;

template <class Word>
struct WideProduct {
  Word high, low;
};

PARAPH_HD inline WideProduct<uint32_t> multiply_wide(uint32_t word, uint32_t factor) {
  const uint64_t product = uint64_t{word} * factor;
  return {static_cast<uint32_t>(product >> 32), static_cast<uint32_t>(product)};
}

// Philox4x32-10 (Salmon et al. 2011): 128 random bits as a pure function of a counter and a key, so
// any thread can compute any draw, in any order, and again in the backward pass.
template <class Word = uint32_t>
PARAPH_HD inline PhiloxBlock<Word> philox(PhiloxBlock<Word> counter, uint64_t key) {
  auto key_low = static_cast<uint32_t>(key);
  auto key_high = static_cast<uint32_t>(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const WideProduct<Word> first = multiply_wide(counter.x, 0xD2511F53U);
    const WideProduct<Word> second = multiply_wide(counter.z, 0xCD9E8D57U);
    counter = {second.high ^ counter.y ^ Word(key_low), second.low,
               first.high ^ counter.w ^ Word(key_high), first.low};
    key_low += 0x9E3779B9U;
    key_high += 0xBB67AE85U;
  }
  return counter;
}

}  // namespace paraph
