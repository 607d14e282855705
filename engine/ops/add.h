#pragma once

#include "engine/op.h"
#include "kernels/elementwise/elementwise.h"

namespace paraph {

class Sum final : public Op {
 public:
  std::string_view name() const override { return "add"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& left = inputs[0];
    expect_shape(inputs[1], left.shape(), "the second term of a sum");
    KernelCall call(left.device(), Add{left.dtype(), left.count()});
    call.reads(call->left, left);
    call.reads(call->right, inputs[1].in(left.dtype()));
    return {call.writes(call->sum, left.shape(), left.dtype())};
  }

  Tensors backward(const Tensors& /*inputs*/, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    return {dy, dy};
  }
};

inline Tensor add(const Tensor& left, const Tensor& right) {
  return call_op(std::make_shared<Sum>(), {left, right});
}

}  // namespace paraph
