#pragma once

#include "engine/ops/bias_relu.h"
#include "engine/ops/conv.h"

namespace paraph {

// A convolution's bias, and the ReLU if one follows, applied while the sums are still in registers.
// Where the output `feeds_conv`, and nothing else, its gradient arrives with both already undone:
// see ConvInput::rectified.
//
// Inputs: x, weight, bias.
class ConvBiasRelu final : public Op {
 public:
  ConvBiasRelu(Conv conv, BiasRelu::Steps steps, bool feeds_conv = false)
      : conv_(std::move(conv)), steps_(steps), feeds_conv_(feeds_conv) {}

  std::string_view name() const override { return "conv_bias_relu"; }

  Traced forward(const Tensors& inputs) const override {
    return {conv_.convolve(inputs[0], inputs[1], inputs[2], steps_ == BiasRelu::Steps::both)};
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensors outer = feeds_conv_ ? Tensors{dy, Conv::bias_gradient_beside(dy)}
                                      : BiasRelu(steps_).backward({}, traced, dy);
    const Tensors inner = conv_.gradients(inputs[0], inputs[1], outer[0]);
    return {inner[0], inner[1], outer[1]};
  }

 private:
  Conv conv_;
  BiasRelu::Steps steps_;
  bool feeds_conv_;
};

}  // namespace paraph
