// A thread takes one image through every step. Its second pass reads from the core's own cache, so
// each tensor crosses memory once, which bounds it.
#include "kernels/squeeze_excite/squeeze_excite.h"

#define HWY_TARGET_INCLUDE "kernels/squeeze_excite/simd.cpp"
#include "kernels/channel_gate/simd_image.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void forward(const SqueezeExciteForward& op, const Context& context) {
  for_each_image<T>(context, op.shape,
                    [=](const ThreadImage<T>& image) { op.run(image.index, image, SerialSums()); });
}

template <class T>
void backward(const SqueezeExciteBackwardData& op, const Context& context) {
  for_each_image<T>(context, op.shape,
                    [=](const ThreadImage<T>& image) { op.run(image.index, image, SerialSums()); });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{
    PARAPH_SIMD_VARIANT(forward, image_workspace<SqueezeExciteForward>),
    PARAPH_SIMD_VARIANT(backward, image_workspace<SqueezeExciteBackwardData>)};

}  // namespace
}  // namespace paraph
#endif
