#pragma once

#include "engine/op.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {

inline PoolShape pool_shape(const Tensor& x, PoolWindow window) {
  expect_rank(x, 4, "a pool's input");
  const Shape& in = x.shape();
  expect(std::min({window.height, window.width, window.stride_y, window.stride_x}) > 0,
         "a pool's window and stride must be positive");
  expect(window.height <= in[1] && window.width <= in[2],
         "a pool's window is larger than its input");
  return {in[0], in[1], in[2], in[3], window};
}

inline Shape pooled_shape(const PoolShape& shape) {
  return {shape.images, shape.out_height(), shape.out_width(), shape.channels};
}

// Input: x. Saves which value won each window.
class MaxPool final : public Op {
 public:
  explicit MaxPool(PoolWindow window) : window_(window) {}

  std::string_view name() const override { return "max_pool"; }

  Traced forward(const Tensors& inputs) const override {
    KernelCall call = forward_call(inputs[0]);
    return results_of(call, inputs[0]);
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call = backward_call(x, dy);
    call.reads(call->winners, traced.saved[0]);
    return {call.writes(call->dx, x.shape(), x.dtype())};
  }

  // The rest are the pieces above, to which a fused op adds operands.

  PoolWindow window() const { return window_; }

  KernelCall<MaxPoolForward> forward_call(const Tensor& x) const {
    KernelCall call(x.device(), MaxPoolForward{x.dtype(), shape_of(x)});
    call.reads(call->x, x);
    return call;
  }

  template <class Kernel>
  static Traced results_of(KernelCall<Kernel>& call, const Tensor& x) {
    const Shape pooled = pooled_shape(call->shape);
    return {call.writes(call->y, pooled, x.dtype()),
            {call.writes_if_read(call->winners, pooled, DType::bytes)}};
  }

  KernelCall<MaxPoolBackward> backward_call(const Tensor& x, const Tensor& dy) const {
    KernelCall call(x.device(), MaxPoolBackward{x.dtype(), shape_of(x)});
    call.reads(call->dy, dy);
    return call;
  }

  PoolShape shape_of(const Tensor& x) const {
    const PoolShape shape = pool_shape(x, window_);
    expect(window_.taps() <= dropped_bit, "a pool's window holds at most 128 values");
    return shape;
  }

 private:
  PoolWindow window_;
};

inline Tensor max_pool(const Tensor& x, PoolWindow window) {
  return call_op(std::make_shared<MaxPool>(window), {x});
}

}  // namespace paraph
