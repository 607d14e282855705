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
    expect(settings_.size > 0 && settings_.size % 2 == 1, "an LRN's size must be odd");
    expect(settings_.k > 0 && settings_.alpha >= 0,
           "an LRN's k must be positive, and its alpha not negative");
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), LrnForward{x.dtype(), columns_of(x), settings_});
    call.reads(call->x, x);
    return {call.writes(call->y, x.shape(), x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), LrnBackward{x.dtype(), columns_of(x), settings_});
    call.reads(call->x, x);
    call.reads(call->dy, dy);
    return {call.writes(call->dx, x.shape(), x.dtype())};
  }

 private:
  LrnSettings settings_;
};

// Across the last axis.
inline Tensor lrn(const Tensor& x, LrnSettings settings = {}) {
  return call_op(std::make_shared<Lrn>(settings), {x});
}

}  // namespace paraph
