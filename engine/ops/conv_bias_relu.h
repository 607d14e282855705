#pragma once

#include "engine/ops/bias_relu.h"
#include "engine/ops/conv.h"

namespace paraph {

// A convolution's bias, and the ReLU if one follows, applied while the sums are still in registers.
// Inputs: x, weight, bias.
class ConvBiasRelu final : public Op {
 public:
  ConvBiasRelu(Conv conv, BiasRelu::Steps steps) : conv_(std::move(conv)), steps_(steps) {}

  std::string_view name() const override { return "conv_bias_relu"; }

  Traced forward(const Tensors& inputs) const override {
    return {conv_.convolve(inputs[0], inputs[1], inputs[2], steps_ == BiasRelu::Steps::both)};
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensors outer = BiasRelu(steps_).backward({}, traced, dy);
    const Tensors inner = conv_.gradients(inputs[0], inputs[1], outer[0]);
    return {inner[0], inner[1], outer[1]};
  }

 private:
  Conv conv_;
  BiasRelu::Steps steps_;
};

}  // namespace paraph
