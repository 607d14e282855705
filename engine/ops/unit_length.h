#pragma once

#include "engine/op.h"
#include "kernels/unit_length/unit_length.h"

namespace paraph {

// Input: x.
class UnitLength final : public Op {
 public:
  std::string_view name() const override { return "unit_length"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), UnitLengthForward{x.dtype(), columns_of(x)});
    call.reads(call->x, x);
    return {call.writes(call->y, x.shape(), x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), UnitLengthBackward{x.dtype(), columns_of(x)});
    call.reads(call->x, x);
    call.reads(call->dy, dy);
    return {call.writes(call->dx, x.shape(), x.dtype())};
  }
};

// Scales each vector along the last axis to length one.
inline Tensor unit_length(const Tensor& x) { return call_op(std::make_shared<UnitLength>(), {x}); }

}  // namespace paraph
