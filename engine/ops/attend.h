#pragma once

#include "engine/op.h"
#include "kernels/attend/attend.h"

namespace paraph {

// Inputs: the mask, and x. Where fusion has folded in the bias and sigmoid that make the mask: its
// logits, the bias, and x.
class Attend final : public Op {
 public:
  std::string_view name() const override { return "attend"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs.back();
    expect_shape(inputs[0], x.shape(), "a mask");
    KernelCall call = reading<AttendForward>(inputs);
    return {call.writes(call->y, x.shape(), x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    KernelCall call = reading<AttendBackward>(inputs);
    call.reads(call->dy, dy);
    Tensors parts{call.writes(call->dmask, dy.shape(), dy.dtype())};
    if (has_bias(inputs)) {
      parts.push_back(call.writes(call->dbias, inputs[1].shape(), wide(dy.dtype())));
    }
    parts.push_back(call.writes(call->dx, dy.shape(), dy.dtype()));
    return parts;
  }

 private:
  static bool has_bias(const Tensors& inputs) { return inputs.size() > 2; }

  template <class Kernel>
  static KernelCall<Kernel> reading(const Tensors& inputs) {
    const Tensor& x = inputs.back();
    KernelCall call(x.device(), Kernel{x.dtype(), columns_of(x)});
    call.reads(call->x, x);
    call.reads(call->mask, inputs[0].in(x.dtype()));
    if (has_bias(inputs)) call.reads(call->bias, per_channel(inputs[1], x, "a bias"));
    return call;
  }
};

// x + x * mask.
inline Tensor attend(const Tensor& x, const Tensor& mask) {
  return call_op(std::make_shared<Attend>(), {mask, x});
}

}  // namespace paraph
