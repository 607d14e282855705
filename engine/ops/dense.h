#pragma once

#include "engine/op.h"
#include "kernels/dense/dense.h"

namespace paraph {

// Inputs: x, weight.
class Dense final : public Op {
 public:
  std::string_view name() const override { return "dense"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    const DenseShape shape = shape_of(x, inputs[1]);
    KernelCall call(x.device(), DenseForward{x.dtype(), shape});
    call.reads(call->x, x);
    call.reads(call->weight, inputs[1].in(x.dtype()));
    return {call.writes(call->y, {shape.rows, shape.outputs}, x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    const Tensor& weight = inputs[1];
    KernelCall weights(x.device(), DenseBackwardWeights{x.dtype(), shape_of(x, weight)});
    weights.reads(weights->x, x);
    weights.reads(weights->dy, dy);
    KernelCall data(x.device(), DenseBackwardData{x.dtype(), shape_of(x, weight)});
    data.reads(data->dy, dy);
    data.reads(data->weight, weight.in(x.dtype()));
    return {data.writes(data->dx, x.shape(), x.dtype()),
            weights.writes(weights->dweight, weight.shape(), wide(x.dtype()))};
  }

 private:
  static DenseShape shape_of(const Tensor& x, const Tensor& weight) {
    expect(x.shape().size() >= 2 && !weight.shape().empty(), "a dense layer needs a batch of rows");
    const int rows = x.shape()[0];
    const int outputs = weight.shape()[0];
    Shape expected = x.shape();
    expected[0] = outputs;
    expect_shape(weight, expected, "a dense layer's weight");
    return {rows, static_cast<int>(x.count() / rows), outputs};
  }
};

// Flattens each row of x as it goes: `weight` is [outputs], followed by the shape of one row.
inline Tensor dense(const Tensor& x, const Tensor& weight) {
  return call_op(std::make_shared<Dense>(), {x, weight});
}

}  // namespace paraph
