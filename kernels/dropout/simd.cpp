// Dropout on the CPU. A thread draws the bits of one block, with a Philox call in each lane, and
// then masks the block's values with them. The draws cost about as much as the memory traffic.
#include "kernels/dropout/dropout.h"

#define HWY_TARGET_INCLUDE "kernels/dropout/simd.cpp"
#include "kernels/device/simd_pack.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

constexpr int block_groups = 64;
constexpr int block_values = block_groups * dropout_group;

template <class T>
void dropout(const Dropout& op, const Context& /*context*/) {
  const T* x = as<T>(op.x);
  const Output<T> y(op.y, op.count);
  on_all_threads([=](Share share) {
    const RandomCounter counter = *op.counter;
    const uint32_t cutoff = op.cutoff();
    const Floats scale = splat(static_cast<float>(op.kept_scale()));
    const Share::Span span = share.of(op.count, block_values);
    for (int64_t block = span.begin; block < span.end; block += block_values) {
      const auto first_group = static_cast<uint32_t>(block / dropout_group);
      uint8_t kept[block_groups + 8] = {};  // LoadMaskBits may read eight bytes
      for (uint32_t group = 0; group < block_groups; ++group) {
        kept[group] = kept_bits(counter, op.layer, first_group + group, cutoff);
      }
      const int values = std::min<int64_t>(block_values, span.end - block);
      for (int at = 0; at < values; at += pack_size<T>) {
        // The narrowest packs take half a group.
        if (at % dropout_group != 0) kept[at / dropout_group] >>= pack_size<T> % dropout_group;
        const auto mask = hn::LoadMaskBits(bits_tag<T>, kept + at / dropout_group);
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
