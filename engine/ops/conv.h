#pragma once

#include "engine/op.h"
#include "engine/remade.h"
#include "kernels/conv/conv.h"

namespace paraph {

// What fusion knows of an input that only this convolution reads.
enum class ConvInput {
  any,
  rectified,  // by a ConvBiasRelu, which leaves its ReLU and bias to this one's data gradient
  cheap       // to make again for the weight gradient, from tensors that are kept anyway
};

// Inputs: x, weight.
class Conv final : public Op {
 public:
  explicit Conv(ConvWindow window, ConvInput input = ConvInput::any)
      : window_(window), input_(input) {}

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
    const Tensor at_hand = input_ == ConvInput::cheap ? remade(x) : x;
    KernelCall weights(x.device(), ConvBackwardWeights{x.dtype(), shape});
    weights.reads(weights->x, at_hand);
    weights.reads(weights->dy, dy);
    const Tensor dweight = weights.writes(weights->dweight, weight.shape(), wide(x.dtype()));

    KernelCall data(x.device(), ConvBackwardData{x.dtype(), shape});
    data.reads(data->dy, dy);
    data.reads(data->weight, weight.in(x.dtype()));
    if (input_ != ConvInput::rectified)
      return {data.writes(data->dx, x.shape(), x.dtype()), dweight};
    data.reads(data->x, x);
    const Tensor dx = data.writes_over(data->dx, x);
    data.writes(data->dbias, {shape.channels}, wide(x.dtype()));
    return {dx, dweight};
  }

  // Of the bias that a `rectified` input had: the next output of the launch that gave its `dx`.
  static Tensor bias_gradient_beside(const Tensor& dx) {
    return {dx.device(),
            {dx.shape().back()},
            wide(dx.dtype()),
            {.producer = dx.storage().producer, .output = dx.storage().output + 1}};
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
  ConvInput input_;
};

// `weight` is [filters][window.height][window.width][channels].
inline Tensor conv(const Tensor& x, const Tensor& weight, ConvWindow window) {
  return call_op(std::make_shared<Conv>(window), {x, weight});
}

}  // namespace paraph
