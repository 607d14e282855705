#pragma once

#include "engine/op.h"
#include "kernels/channel_gate/channel_gate.h"

namespace paraph {

inline ImageColumns image_columns_of(const Tensor& x) {
  expect_rank(x, 4, "a tensor of images");
  const Shape& in = x.shape();
  return {in[0], in[1] * in[2], in[3]};
}

// Inputs: the gate, and x.
class ChannelGate final : public Op {
 public:
  std::string_view name() const override { return "scale_channels"; }

  Traced forward(const Tensors& inputs) const override { return {scaled(inputs[1], inputs[0])}; }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    KernelCall call(dy.device(), SumPixels{dy.dtype(), image_columns_of(dy)});
    call.reads(call->x, inputs[1]);
    call.reads(call->other, dy);
    return {call.writes(call->sums, inputs[0].shape(), dy.dtype()), scaled(dy, inputs[0])};
  }

 private:
  static Tensor scaled(const Tensor& x, const Tensor& gate) {
    const ImageColumns shape = image_columns_of(x);
    expect_shape(gate, {shape.images, shape.channels}, "a gate");
    KernelCall call(x.device(), ScaleChannels{x.dtype(), shape});
    call.reads(call->x, x);
    call.reads(call->gate, gate.in(x.dtype()));
    return call.writes(call->y, x.shape(), x.dtype());
  }
};

// `gate` is [images][channels].
inline Tensor scale_channels(const Tensor& x, const Tensor& gate) {
  return call_op(std::make_shared<ChannelGate>(), {gate, x});
}

}  // namespace paraph
