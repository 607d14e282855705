#pragma once

#include "engine/ops/scale_channels.h"

namespace paraph {

// Input: x.
class GlobalAverage final : public Op {
 public:
  std::string_view name() const override { return "global_average"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    const ImageColumns shape = image_columns_of(x);
    KernelCall call(x.device(), SumPixels{x.dtype(), shape});
    call.reads(call->x, x);
    return {call.writes(call->sums, {shape.images, shape.channels}, x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), ScaleChannels{x.dtype(), image_columns_of(x)});
    call.reads(call->gate, dy);
    return {call.writes(call->y, x.shape(), x.dtype())};
  }
};

// The mean of each channel of each image: [images][channels].
inline Tensor global_average(const Tensor& x) {
  return call_op(std::make_shared<GlobalAverage>(), {x});
}

}  // namespace paraph
