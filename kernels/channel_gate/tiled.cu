// A block for each image, and a thread for a pack of channels in every so many pixels. Bound by
// memory.
#include "kernels/channel_gate/image_block.cuh"

namespace paraph {
namespace {

template <class T>
__global__ void __launch_bounds__(image_threads) sum_kernel(SumPixels op) {
  BlockImage<T>(op.shape).sum(op.x, op.other,
                              [&](int gate, float total) { op.store<T>(gate, total); });
}

template <class T>
__global__ void __launch_bounds__(image_threads) scale_kernel(ScaleChannels op) {
  BlockImage<T>(op.shape).scale(op.x, op.y, [&](int gate) { return op.scale_at<T>(gate); });
}

template <class T>
void sum(const SumPixels& op, const Context& context) {
  launch(context, sum_kernel<T>, image_launch(op), op);
}

template <class T>
void scale(const ScaleChannels& op, const Context& context) {
  launch(context, scale_kernel<T>, image_launch(op), op);
}

const Registration registration{image_variant(sum<bf16>, sum<float>),
                                image_variant(scale<bf16>, scale<float>)};

}  // namespace
}  // namespace paraph
