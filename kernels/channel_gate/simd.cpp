// Each thread streams through its own images once, bound by memory.
#include "kernels/channel_gate/channel_gate.h"

#define HWY_TARGET_INCLUDE "kernels/channel_gate/simd.cpp"
#include "kernels/channel_gate/simd_image.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void sum(const SumPixels& op, const Context& context) {
  for_each_image<T>(context, op.shape, [=](const ThreadImage<T>& image) {
    image.sum(op.x, op.other, [&](int gate, float total) { op.store<T>(gate, total); });
  });
}

template <class T>
void scale(const ScaleChannels& op, const Context& context) {
  for_each_image<T>(context, op.shape, [=](const ThreadImage<T>& image) {
    image.scale(op.x, op.y, [&](int gate) { return op.scale_at<T>(gate); });
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{PARAPH_SIMD_VARIANT(sum, image_workspace<SumPixels>),
                                PARAPH_SIMD_VARIANT(scale, image_workspace<ScaleChannels>)};

}  // namespace
}  // namespace paraph
#endif
