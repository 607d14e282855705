#pragma once

#include "engine/op.h"
#include "kernels/conv/conv.h"

namespace paraph {

// Inputs: x, weight.
class Conv final : public Op {
 public:
  explicit Conv(ConvWindow window) : window_(window) {}

  std::string_view name() const override { return "conv"; }
  ConvWindow window() const { return window_; }

  Traced forward(const Tensors& inputs) const override { return {convolve(inputs[0], inputs[1])}; }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    return gradients(inputs[0], inputs[1], dy);
  }

  // The kernel can also add a bias and then apply a ReLU.
  Tensor convolve(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                  bool relu = false) const {
    const ConvShape shape = shape_of(x, weight);
    KernelCall call(x.device(), ConvForward{x.dtype(), shape, relu});
    call.reads(call->x, x);
    call.reads(call->weight, weight.in(x.dtype()));
    call.reads(call->bias, bias);
    return call.writes(
        call->y, {shape.images, shape.out_height(), shape.out_width(), shape.filters}, x.dtype());
  }

  // Of x and of the weight.
  Tensors gradients(const Tensor& x, const Tensor& weight, const Tensor& dy) const {
    const ConvShape shape = shape_of(x, weight);
    KernelCall weights(x.device(), ConvBackwardWeights{x.dtype(), shape});
    weights.reads(weights->x, x);
    weights.reads(weights->dy, dy);
    KernelCall data(x.device(), ConvBackwardData{x.dtype(), shape});
    data.reads(data->dy, dy);
    data.reads(data->weight, weight.in(x.dtype()));
    return {data.writes(data->dx, x.shape(), x.dtype()),
            weights.writes(weights->dweight, weight.shape(), wide(x.dtype()))};
  }

 private:
  ConvShape shape_of(const Tensor& x, const Tensor& weight) const {
    expect_rank(x, 4, "a convolution's input");
    expect_rank(weight, 4, "a convolution's weight");
    const Shape& in = x.shape();
    const ConvShape shape{in[0], in[1], in[2], in[3], weight.shape()[0], window_};
    expect_shape(weight, {shape.filters, window_.height, window_.width, shape.channels},
                 "a convolution's weight");
    expect(window_.stride_y > 0 && window_.stride_x > 0 && window_.pad_y >= 0 && window_.pad_x >= 0,
           "a convolution's stride must be positive, and its padding not negative");
    expect(window_.height <= shape.height + 2 * window_.pad_y &&
               window_.width <= shape.width + 2 * window_.pad_x,
           "a convolution's window is larger than its padded input");
    return shape;
  }

  ConvWindow window_;
};

// `weight` is [filters][window.height][window.width][channels].
inline Tensor conv(const Tensor& x, const Tensor& weight, ConvWindow window) {
  return call_op(std::make_shared<Conv>(window), {x, weight});
}

}  // namespace paraph
