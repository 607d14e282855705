// Dropout keeps no mask. Backward is the same kernel on dy: the same counter gives the same bits.
#pragma once

#include "kernels/device/philox.h"
#include "kernels/variant.h"

namespace paraph {

// Lives in device memory, so that a replayed graph draws new masks.
struct RandomCounter {
  uint64_t seed;
  uint32_t step;
};

// One Philox call decides this many neighbouring values, with 16 bits each.
constexpr int dropout_group = 8;

struct Dropout {
  static constexpr std::string_view name = "dropout";
  DType dtype;
  int64_t count;
  double rate;
  uint32_t layer;  // tells apart the dropouts of one step
  const RandomCounter* counter;
  const void* x;
  void* y;

  // A draw below this drops its value.
  PARAPH_HD uint32_t cutoff() const { return static_cast<uint32_t>(rate * 65536); }
  PARAPH_HD double kept_scale() const { return 1 / (1 - rate); }

  Cost cost() const { return {1.0 * count, bytes_of(2 * count, dtype)}; }
};

template <class Word>
PARAPH_HD inline PhiloxBlock<Word> group_draws(RandomCounter counter, uint32_t layer, Word group) {
  return philox<Word>({group, Word(layer), Word(counter.step), Word(0)}, counter.seed);
}

// Bit i says whether value i of the group is kept.
PARAPH_HD inline uint32_t kept_bits(PhiloxWords words, uint32_t cutoff) {
  const auto pair = [cutoff](uint32_t word) {
    return uint32_t{(word & 0xffffU) >= cutoff} | uint32_t{(word >> 16) >= cutoff} << 1;
  };
  return pair(words.x) | pair(words.y) << 2 | pair(words.z) << 4 | pair(words.w) << 6;
}

PARAPH_HD inline uint32_t kept_bits(RandomCounter counter, uint32_t layer, uint32_t group,
                                    uint32_t cutoff) {
  return kept_bits(group_draws(counter, layer, group), cutoff);
}

// A dropout that another kernel applies on its way. With no counter, every value is kept.
struct DropoutMask {
  double rate = 0;
  uint32_t layer = 0;  // tells apart the dropouts of one step
  const RandomCounter* counter = nullptr;

  // A draw below this drops its value.
  PARAPH_HD uint32_t cutoff() const { return static_cast<uint32_t>(rate * 65536); }
  PARAPH_HD double kept_scale() const { return 1 / (1 - rate); }

  // Bit i is for the value at `index + i`, as far as the end of its group.
  PARAPH_HD uint32_t bits_from(uint32_t index) const {
    return counter ? kept_bits(*counter, layer, index / dropout_group, cutoff()) >>
                         index % dropout_group
                   : ~0U;
  }
  PARAPH_HD bool keeps(int64_t index) const { return (bits_from(index) & 1U) != 0; }
};

}  // namespace paraph
