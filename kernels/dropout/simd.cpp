// Dropout on the CPU. A thread draws the bits of one block, with a Philox call in each lane, and
// then masks the block's values with them. The draws cost about as much as the memory traffic.
#include "kernels/dropout/dropout.h"

#define HWY_TARGET_INCLUDE "kernels/dropout/simd.cpp"
#include "kernels/device/simd_pack.h"
#include "kernels/dropout/simd_mask.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void dropout(const Dropout& op, const Context& /*context*/) {
  const T* x = as<T>(op.x);
  const Output<T> y(op.y, op.count);
  on_all_threads([=](Share share) {
    KeptValues kept(op.mask);
    const Share::Span span = share.of(op.count, pack_size<T>);
    for (int64_t at = span.begin; at < span.end; at += pack_size<T>) {
      const int count = std::min<int64_t>(pack_size<T>, span.end - at);
      y.store(at, kept.apply(at, load_pack(x + at, count)), count);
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
