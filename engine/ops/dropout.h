#pragma once

#include "engine/op.h"
#include "kernels/dropout/dropout.h"

namespace paraph {

// Inputs: x, a RandomCounter.
class RandomDrop final : public Op {
 public:
  RandomDrop(double rate, uint32_t layer) : rate_(rate), layer_(layer) {}

  std::string_view name() const override { return "dropout"; }

  Traced forward(const Tensors& inputs) const override { return {mask(inputs[0], inputs[1])}; }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    return {mask(dy, inputs[1])};
  }

  // For a fused op, whose own kernel applies the mask.

  void read_mask(KernelCallBase& call, DropoutMask& mask, const Tensor& counter) const {
    expect(rate_ >= 0 && rate_ < 1, "a dropout rate must be at least 0 and under 1");
    expect_shape(counter, {1, sizeof(RandomCounter)}, "dropout's counter");
    mask = DropoutMask::of(rate_, layer_);
    call.reads(mask.counter, counter);
  }

  double kept_scale() const { return DropoutMask::of(rate_, layer_).kept_scale; }

 private:
  Tensor mask(const Tensor& x, const Tensor& counter) const {
    KernelCall call(x.device(), Dropout{x.dtype(), x.count()});
    read_mask(call, call->mask, counter);
    call.reads(call->x, x);
    return call.writes(call->y, x.shape(), x.dtype());
  }

  double rate_;
  uint32_t layer_;
};

// The mask is a function of the counter and of `layer`, which tells the dropouts of a step apart.
inline Tensor dropout(const Tensor& x, double rate, const Tensor& counter, uint32_t layer) {
  return call_op(std::make_shared<RandomDrop>(rate, layer), {x, counter});
}

}  // namespace paraph
