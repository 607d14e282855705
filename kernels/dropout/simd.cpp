// Dropout on the CPU. A thread draws the bits of one block, with a Philox call in each lane, and
// then masks the block's values with them. The draws cost about as much as the memory traffic.
#include "kernels/dropout/dropout.h"

#define HWY_TARGET_INCLUDE "kernels/dropout/simd.cpp"
#include "kernels/device/simd_pack.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

// Drawing well before the bits are used keeps both loops' chains short.
constexpr int block_groups = 128;
constexpr int block_values = block_groups * dropout_group;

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

WideProduct<GroupWords> multiply_wide(const GroupWords& word, uint32_t factor) {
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

// One byte a group.
void draw_block(const Dropout& op, uint32_t first_group, uint8_t* kept) {
  const RandomCounter counter = *op.counter;
  const uint32_t cutoff = op.cutoff();
  const Words lane_numbers = hn::Iota(u32_tag, 0);
  for (int group = 0; group < block_groups; group += 2 * lanes) {
    const Words groups = hn::Add(lane_numbers, hn::Set(u32_tag, first_group + group));
    const auto [x, y, z, w] = group_draws(
        counter, op.layer, GroupWords(groups, hn::Add(groups, hn::Set(u32_tag, lanes))));
    store_kept_bits(x.first, y.first, z.first, w.first, cutoff, kept + group);
    store_kept_bits(x.second, y.second, z.second, w.second, cutoff, kept + group + lanes);
  }
}

template <class T>
void dropout(const Dropout& op, const Context& /*context*/) {
  const T* x = as<T>(op.x);
  const Output<T> y(op.y, op.count);
  on_all_threads([=](Share share) {
    uint8_t kept[block_groups + 8] = {};  // LoadMaskBits may read eight bytes
    const Floats scale = splat(static_cast<float>(op.kept_scale()));
    const Share::Span span = share.of(op.count, block_values);
    for (int64_t block = span.begin; block < span.end; block += block_values) {
      draw_block(op, static_cast<uint32_t>(block / dropout_group), kept);
      const int values = std::min<int64_t>(block_values, span.end - block);
      for (int at = 0; at < values; at += pack_size<T>) {
        // The narrowest packs take half a group.
        if (at % dropout_group != 0) kept[at / dropout_group] >>= pack_size<T> % dropout_group;
        const auto mask = hn::LoadMaskBits(bits_tag<T>, kept + at / dropout_group);
        prefetch_ahead(x + block + at);
        const Bits<T> bits = load_first(bits_tag<T>, x + block + at, values - at);
        y.store(block + at,
                vectorwise([&](Floats part) { return hn::Mul(part, scale); },
                           widen<T>(hn::IfThenElseZero(mask, bits))),
                values - at);
      }
    }
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{PARAPH_SIMD_VARIANT(dropout)};

}  // namespace
}  // namespace paraph
#endif
