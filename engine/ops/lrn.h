#pragma once

#include "engine/op.h"
#include "kernels/lrn/lrn.h"

namespace paraph {

// Input: x.
class Lrn final : public Op {
 public:
  explicit Lrn(LrnSettings settings) : settings_(settings) {}

  std::string_view name() const override { return "lrn"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    KernelCall call = forward_call(x, unpooled(x));
    return {call.writes(call->y, x.shape(), x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call = backward_call(x, unpooled(x), dy);
    call.reads(call->x, x);
    return {call.writes(call->dx, x.shape(), x.dtype())};
  }

  // The rest are the pieces above, to which a fused op adds a pool and its operands.

  KernelCall<LrnForward> forward_call(const Tensor& x, const PoolShape& shape) const {
    expect(settings_.size > 0 && settings_.size % 2 == 1, "an LRN's size must be odd");
    expect(settings_.k > 0 && settings_.alpha >= 0,
           "an LRN's k must be positive, and its alpha not negative");
    KernelCall call(x.device(), LrnForward{x.dtype(), shape, settings_});
    call.reads(call->x, x);
    return call;
  }

  KernelCall<LrnBackward> backward_call(const Tensor& x, const PoolShape& shape,
                                        const Tensor& dy) const {
    KernelCall call(x.device(), LrnBackward{x.dtype(), shape, settings_});
    call.reads(call->dy, dy);
    return call;
  }

 private:
  // The last axis but one stays the width, since the CPU works a row at a time.
  static PoolShape unpooled(const Tensor& x) {
    const Columns columns = columns_of(x);
    const int width = x.shape().size() > 2 ? x.shape().rbegin()[1] : 1;
    return {1, columns.rows / width, width, columns.channels, no_pooling};
  }

  LrnSettings settings_;
};

// Across the last axis.
inline Tensor lrn(const Tensor& x, LrnSettings settings = {}) {
  return call_op(std::make_shared<Lrn>(settings), {x});
}

}  // namespace paraph
