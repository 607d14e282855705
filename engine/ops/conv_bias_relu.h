#pragma once

#include "engine/ops/bias_relu.h"
#include "engine/ops/conv.h"

namespace paraph {

// relu(add_bias(conv(x, weight), bias)), finished while the sums are still in registers.
// Inputs: x, weight, bias.
class ConvBiasRelu final : public Op {
 public:
  explicit ConvBiasRelu(Conv conv) : conv_(std::move(conv)) {}

  std::string_view name() const override { return "conv_bias_relu"; }

  Traced forward(const Tensors& inputs) const override {
    return {conv_.convolve(inputs[0], inputs[1], inputs[2])};
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensors outer = BiasRelu(BiasRelu::Steps::both).backward({}, traced, dy);
    const Tensors inner = conv_.gradients(inputs[0], inputs[1], outer[0]);
    return {inner[0], inner[1], outer[1]};
  }

 private:
  Conv conv_;
};

}  // namespace paraph
