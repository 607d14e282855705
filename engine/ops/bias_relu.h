#pragma once

#include "engine/op.h"
#include "kernels/bias_relu/bias_relu.h"

namespace paraph {

// Inputs: x, and the bias if there is one.
class BiasRelu final : public Op {
 public:
  enum class Steps { bias, relu, both };

  explicit BiasRelu(Steps steps)
      : has_bias_(steps != Steps::relu), has_relu_(steps != Steps::bias) {}

  std::string_view name() const override {
    return !has_relu_ ? "bias" : !has_bias_ ? "relu" : "bias_relu";
  }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), BiasReluForward{x.dtype(), columns_of(x), has_relu_});
    call.reads(call->x, x);
    if (has_bias_) call.reads(call->bias, per_channel(inputs[1], x, "a bias"));
    return {call.writes(call->y, x.shape(), x.dtype())};
  }

  Tensors backward(const Tensors& /*inputs*/, const Traced& traced,
                   const Tensor& dy) const override {
    KernelCall call(dy.device(), BiasReluBackward{dy.dtype(), columns_of(dy)});
    call.reads(call->dy, dy);
    if (has_relu_) call.reads(call->y, traced.output);
    Tensors parts{has_relu_ ? call.writes(call->dx, dy.shape(), dy.dtype()) : dy};
    if (has_bias_) parts.push_back(call.writes(call->dbias, {dy.shape().back()}, wide(dy.dtype())));
    return parts;
  }

 private:
  bool has_bias_;
  bool has_relu_;
};

inline Tensor add_bias(const Tensor& x, const Tensor& bias) {
  return call_op(std::make_shared<BiasRelu>(BiasRelu::Steps::bias), {x, bias});
}

inline Tensor relu(const Tensor& x) {
  return call_op(std::make_shared<BiasRelu>(BiasRelu::Steps::relu), {x});
}

}  // namespace paraph
