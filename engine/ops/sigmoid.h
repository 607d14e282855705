#pragma once

#include "engine/op.h"
#include "kernels/sigmoid/sigmoid.h"

namespace paraph {

// Input: x.
class Sigmoid final : public Op {
 public:
  std::string_view name() const override { return "sigmoid"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), SigmoidForward{x.dtype(), x.count()});
    call.reads(call->x, x);
    return {call.writes(call->y, x.shape(), x.dtype())};
  }

  Tensors backward(const Tensors& /*inputs*/, const Traced& traced,
                   const Tensor& dy) const override {
    const Tensor& y = traced.output;
    KernelCall call(y.device(), SigmoidBackward{y.dtype(), y.count()});
    call.reads(call->dy, dy);
    call.reads(call->y, y);
    return {call.writes(call->dx, y.shape(), y.dtype())};
  }
};

inline Tensor sigmoid(const Tensor& x) { return call_op(std::make_shared<Sigmoid>(), {x}); }

}  // namespace paraph
