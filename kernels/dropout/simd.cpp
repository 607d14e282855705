// Dropout on the CPU. A thread draws the bits of one block, with a Philox call in each lane, and
// then masks the block's values with them. The draws cost about as much as the memory traffic.
#include "kernels/dropout/dropout.h"

#define HWY_TARGET_INCLUDE "kernels/dropout/simd.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/dropout/simd_mask.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void dropout(const Dropout& op, const Context& /*context*/) {
  const T* x = as<T>(op.x);
  const Output<T> y(op.y, op.count);
  const Columns values{static_cast<int>(op.count), 1};
  for_each_pack<T>(values, [=, kept = KeptValues(op.mask)](Place place) mutable {
    y.store(place.at, kept.apply(place.at, load_pack(x + place.at, place.count)), place.count);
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
