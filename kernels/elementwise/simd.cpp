// A sum on the CPU. Each thread streams through its own values once, bound by memory.
#include "kernels/elementwise/elementwise.h"

#define HWY_TARGET_INCLUDE "kernels/elementwise/simd.cpp"
#include "kernels/device/simd_columns.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void add(const Add& op, const Context& /*context*/) {
  const Output<T> sum(op.sum, op.count);
  for_each_pack<T>({static_cast<int>(op.count), 1}, [=](Place place) {
    const Pack<T> left = load_pack(as<T>(op.left) + place.at, place.count);
    sum.store(place.at, left + load_pack(as<T>(op.right) + place.at, place.count), place.count);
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
