#pragma once

#include "engine/op.h"
#include "kernels/invert/invert.h"

namespace paraph {

// Input: x.
class Inversion final : public Op {
 public:
  std::string_view name() const override { return "invert"; }

  Traced forward(const Tensors& inputs) const override { return {subtract_from(1, inputs[0])}; }

  Tensors backward(const Tensors& /*inputs*/, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    return {subtract_from(0, dy)};
  }

 private:
  static Tensor subtract_from(float white, const Tensor& x) {
    KernelCall call(x.device(), Invert{x.dtype(), x.count(), white});
    call.reads(call->x, x);
    return call.writes(call->y, x.shape(), x.dtype());
  }
};

// 1 - x
inline Tensor invert(const Tensor& x) { return call_op(std::make_shared<Inversion>(), {x}); }

}  // namespace paraph
