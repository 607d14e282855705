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

template <class Word>
PARAPH_HD inline PhiloxBlock<Word> group_draws(RandomCounter counter, uint32_t layer,
                                               const Word& group) {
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

// What a dropout does to a run of values within one group.
template <class Real>
struct KeptRun {
  uint32_t bits;
  Real scale;

  PARAPH_HD bool keeps(int lane) const { return (bits >> lane & 1U) != 0; }
  PARAPH_HD Real operator()(int lane, Real value) const { return keeps(lane) ? value * scale : 0; }
};

// Any kernel can apply one of these on its way. With no counter, every value is kept.
struct DropoutMask {
  uint32_t cutoff = 0;  // a draw below this drops its value
  uint32_t layer = 0;   // tells apart the dropouts of one step
  double kept_scale = 1;
  const RandomCounter* counter = nullptr;

  static DropoutMask of(double rate, uint32_t layer) {
    return {static_cast<uint32_t>(rate * 65536), layer, 1 / (1 - rate)};
  }

  // From this index to the end of its group.
  template <class Real>
  PARAPH_HD KeptRun<Real> from(uint32_t index) const {
    const uint32_t bits = counter ? kept_bits(*counter, layer, index / dropout_group, cutoff) : ~0U;
    return {bits >> index % dropout_group, Real(kept_scale)};
  }

  template <class Real>
  PARAPH_HD Real apply(int64_t index, Real value) const {
    return from<Real>(index)(0, value);
  }
};

struct Dropout {
  static constexpr std::string_view name = "dropout";
  DType dtype;
  int64_t count;
  DropoutMask mask;
  const void* x;
  void* y;

  Cost cost() const { return {1.0 * count, bytes_of(2 * count, dtype)}; }
};

}  // namespace paraph
