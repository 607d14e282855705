#pragma once

#include "engine/op.h"
#include "kernels/concat/concat.h"

namespace paraph {

// Inputs: first, second.
class Concat final : public Op {
 public:
  std::string_view name() const override { return "concat"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& first = inputs[0];
    KernelCall call(first.device(), ConcatForward{first.dtype(), shape_of(inputs)});
    Shape shape = first.shape();
    shape.back() = call->shape.second_channels;
    expect_shape(inputs[1], shape, "the second part of a concatenation");
    call.reads(call->first, first);
    call.reads(call->second, inputs[1].in(first.dtype()));
    shape.back() = call->shape.channels();
    return {call.writes(call->y, shape, first.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    KernelCall call(dy.device(), ConcatBackward{dy.dtype(), shape_of(inputs)});
    call.reads(call->dy, dy);
    return {call.writes(call->dfirst, inputs[0].shape(), dy.dtype()),
            call.writes(call->dsecond, inputs[1].shape(), dy.dtype())};
  }

 private:
  static ConcatShape shape_of(const Tensors& inputs) {
    const Columns first = columns_of(inputs[0]);
    return {first.rows, first.channels, columns_of(inputs[1]).channels};
  }
};

// Along the last axis.
inline Tensor concat(const Tensor& first, const Tensor& second) {
  return call_op(std::make_shared<Concat>(), {first, second});
}

}  // namespace paraph
