// A sum on the CPU. Each thread streams through its own values once, bound by memory.
#include "kernels/elementwise/elementwise.h"

#define HWY_TARGET_INCLUDE "kernels/elementwise/simd.cpp"
#include "kernels/device/simd_pack.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void add(const Add& op, const Context& /*context*/) {
  const Output<T> sum(op.sum, op.count);
  on_all_threads([=](Share share) {
    const Share::Span span = share.of(op.count, pack_size<T>);
    for (int64_t at = span.begin; at < span.end; at += pack_size<T>) {
      const auto count = static_cast<int>(span.end - at);
      sum.store(at, load_pack(as<T>(op.left) + at, count) + load_pack(as<T>(op.right) + at, count),
                count);
    }
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{PARAPH_SIMD_VARIANT(add)};

}  // namespace
}  // namespace paraph
#endif
