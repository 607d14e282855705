// A dropout's mask for the `simd` rung. Include this after simd_pack.h or simd_columns.h.
#include "kernels/max_pool/max_pool.h"

#if defined(PARAPH_SIMD_MASK_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_MASK_TOGGLE
#undef PARAPH_SIMD_MASK_TOGGLE
#else
#define PARAPH_SIMD_MASK_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {

// One word of Philox for each of 2 * lanes groups. Two vectors hide each other's multiplications.
struct GroupWords {
  Words first;
  Words second;

  GroupWords(Words first_lanes, Words second_lanes) : first(first_lanes), second(second_lanes) {}
  explicit GroupWords(uint32_t all) : first(hn::Set(u32_tag, all)), second(first) {}

  GroupWords operator^(const GroupWords& other) const {
    return {hn::Xor(first, other.first), hn::Xor(second, other.second)};
  }
};

inline WideProduct<GroupWords> multiply_wide(const GroupWords& word, uint32_t factor) {
  const Words factors = hn::Set(u32_tag, factor);
  const auto high = [&](Words values) {
    const Words even = hn::BitCast(u32_tag, hn::MulEven(values, factors));
    const Words odd = hn::BitCast(u32_tag, hn::MulEven(hn::DupOdd(values), factors));
    return hn::OddEven(odd, hn::DupOdd(even));
  };
  return {{high(word.first), high(word.second)},
          {hn::Mul(word.first, factors), hn::Mul(word.second, factors)}};
}

HWY_INLINE void store_kept_bits(Words x, Words y, Words z, Words w, uint32_t cutoff,
                                uint8_t* kept) {
  const auto formula = [cutoff](auto... words) {
    return std::bit_cast<float>(kept_bits({std::bit_cast<uint32_t>(words)...}, cutoff));
  };
  const Floats bits = lanewise(formula, hn::BitCast(f32_tag, x), hn::BitCast(f32_tag, y),
                               hn::BitCast(f32_tag, z), hn::BitCast(f32_tag, w));
  const hn::Rebind<uint8_t, decltype(u32_tag)> bytes;
  hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(u32_tag, bits)), bytes, kept);
}

// One thread's view of a mask, as it walks forward through a tensor. Bits are drawn a block at a
// time, with a Philox call in each lane: drawing well before their use keeps both loops' chains
// short.
class KeptValues {
 public:
  explicit KeptValues(const DropoutMask& mask)
      : mask_(mask), scale_(static_cast<float>(mask.kept_scale)) {}

  HWY_INLINE Pack<float> apply(int64_t index, const Pack<float>& values) {
    if (!mask_.counter) return values;
    return {hn::IfThenElseZero(at(f32_tag, index), hn::Mul(values.all, splat(scale_)))};
  }

  // The mask is one of halves, so each word of it is spread over its even or its odd value.
  HWY_INLINE Pack<bf16> apply(int64_t index, const Pack<bf16>& values) {
    if (!mask_.counter) return values;
    const Integers pairs =
        hn::BitCast(i32_tag, hn::VecFromMask(bits_tag<bf16>, at(bits_tag<bf16>, index)));
    const auto keep = [&](Integers signs, Floats part) {
      return hn::And(hn::BitCast(f32_tag, hn::BroadcastSignBit(signs)),
                     hn::Mul(part, splat(scale_)));
    };
    return {keep(hn::ShiftLeft<16>(pairs), values.even), keep(pairs, values.odd)};
  }

  // For a pool: its winners, with the dropped_bit set where `apply` gives zeros.
  template <class Tag>
  HWY_INLINE hn::Vec<Tag> mark(Tag tag, int64_t index, hn::Vec<Tag> winners) {
    if (!mask_.counter) return winners;
    return hn::Or(winners, hn::IfThenZeroElse(at(tag, index), hn::Set(tag, dropped_bit)));
  }

 private:
  static constexpr int block_groups = 128;
  static constexpr int block_values = block_groups * dropout_group;

  // The lanes that are kept of the vector that starts at this index.
  template <class Tag>
  HWY_INLINE hn::Mask<Tag> at(Tag tag, int64_t index) {
    if (HWY_UNLIKELY(index + static_cast<int>(hn::MaxLanes(tag)) > end_))
      draw(index / dropout_group);
    const auto offset = static_cast<size_t>(index - (end_ - block_values));
    uint64_t bits = 0;
    std::memcpy(&bits, bytes_ + offset / dropout_group, sizeof(bits));
    bits >>= offset % dropout_group;
    return hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits));
  }

  void draw(int64_t first_group) {
    const RandomCounter counter = *mask_.counter;
    const uint32_t cutoff = mask_.cutoff;
    const Words lane_numbers = hn::Iota(u32_tag, 0);
    for (int group = 0; group < block_groups; group += 2 * lanes) {
      const Words groups = hn::Add(lane_numbers, hn::Set(u32_tag, first_group + group));
      const auto [x, y, z, w] = group_draws(
          counter, mask_.layer, GroupWords(groups, hn::Add(groups, hn::Set(u32_tag, lanes))));
      store_kept_bits(x.first, y.first, z.first, w.first, cutoff, bytes_ + group);
      store_kept_bits(x.second, y.second, z.second, w.second, cutoff, bytes_ + group + lanes);
    }
    end_ = first_group * dropout_group + block_values;
  }

  DropoutMask mask_;
  float scale_;
  int64_t end_ = 0;
  uint8_t bytes_[block_groups + sizeof(uint64_t)] = {};  // one a group
};

}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_MASK_TOGGLE
