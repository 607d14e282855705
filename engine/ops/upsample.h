#pragma once

#include <algorithm>

#include "engine/op.h"
#include "kernels/upsample/upsample.h"

namespace paraph {

// Inputs: x and, where fusion has folded in the sum that follows, its other term.
class Upsample final : public Op {
 public:
  Upsample(int height, int width, Upsampling mode) : height_(height), width_(width), mode_(mode) {}

  std::string_view name() const override { return adds_ ? "upsample_add" : "upsample"; }

  Upsample with_addend() const {
    Upsample fused = *this;
    fused.adds_ = true;
    return fused;
  }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), UpsampleForward{x.dtype(), shape_of(x)});
    call.reads(call->x, x);
    if (adds_) call.reads(call->addend, inputs[1].in(x.dtype()));
    return {call.writes(call->y, {x.shape()[0], height_, width_, x.shape()[3]}, x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), UpsampleBackward{x.dtype(), shape_of(x)});
    call.reads(call->dy, dy);
    Tensors parts{call.writes(call->dx, x.shape(), x.dtype())};
    if (adds_) parts.push_back(dy);
    return parts;
  }

 private:
  UpsampleShape shape_of(const Tensor& x) const {
    expect_rank(x, 4, "an upsampling's input");
    const Shape& in = x.shape();
    const auto [shortest, longest] = std::minmax({in[1], in[2], height_, width_});
    expect(shortest > 0 && longest <= UpsampleAxis::longest,
           "an upsampling's sides must be from 1 to " + std::to_string(UpsampleAxis::longest));
    return {in[0], in[1], in[2], in[3], height_, width_, mode_};
  }

  int height_;
  int width_;
  Upsampling mode_;
  bool adds_ = false;
};

inline Tensor upsample(const Tensor& x, int height, int width, Upsampling mode) {
  return call_op(std::make_shared<Upsample>(height, width, mode), {x});
}

}  // namespace paraph
