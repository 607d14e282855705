#pragma once

#include "engine/op.h"
#include "kernels/absolute_difference/absolute_difference.h"

namespace paraph {

class AbsoluteDifference final : public Op {
 public:
  std::string_view name() const override { return "absolute_difference"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& left = inputs[0];
    expect_shape(inputs[1], left.shape(), "the second term of a difference");
    KernelCall call(left.device(), AbsoluteDifferenceForward{left.dtype(), left.count()});
    call.reads(call->left, left);
    call.reads(call->right, inputs[1].in(left.dtype()));
    return {call.writes(call->y, left.shape(), left.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    KernelCall call(dy.device(), AbsoluteDifferenceBackward{dy.dtype(), dy.count()});
    call.reads(call->left, inputs[0]);
    call.reads(call->right, inputs[1].in(dy.dtype()));
    call.reads(call->dy, dy);
    return {call.writes(call->dleft, dy.shape(), dy.dtype()),
            call.writes(call->dright, dy.shape(), dy.dtype())};
  }
};

inline Tensor absolute_difference(const Tensor& left, const Tensor& right) {
  return call_op(std::make_shared<AbsoluteDifference>(), {left, right});
}

}  // namespace paraph
