#pragma once

#include "engine/op.h"
#include "kernels/soft_dtw/soft_dtw.h"

namespace paraph {

// Inputs: x, and the int32 rows of each pair's two ends.
class SoftDtw final : public Op {
 public:
  explicit SoftDtw(Alignment alignment) : alignment_(alignment) {}

  std::string_view name() const override { return "soft_dtw"; }

  Traced forward(const Tensors& inputs) const override {
    auto call = call_on<SoftDtwForward>(inputs);
    return {call.writes(call->distances, {call->shape.pairs, 1}, wide(inputs[0].dtype()))};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    auto call = call_on<SoftDtwBackward>(inputs);
    call.reads(call->dy, dy);
    return {call.writes(call->dx, inputs[0].shape(), inputs[0].dtype())};
  }

 private:
  template <class Kernel>
  KernelCall<Kernel> call_on(const Tensors& inputs) const {
    const Tensor& x = inputs[0];
    expect_rank(x, 4, "soft DTW's sequences");
    const SoftDtwShape shape{x.shape()[0], x.shape()[2], x.shape()[3], inputs[1].shape().front()};
    expect(x.shape()[1] == 1 && shape.steps <= longest_sequence,
           "soft DTW takes images of height 1 and a width of up to 256");
    expect(alignment_.softness > 0, "soft DTW's softness must be above zero");
    expect_shape(inputs[1], {shape.pairs, sizeof(int32_t)}, "soft DTW's first rows");
    expect_shape(inputs[2], {shape.pairs, sizeof(int32_t)}, "soft DTW's second rows");
    KernelCall call(x.device(), Kernel{x.dtype(), shape, alignment_});
    call.reads(call->inputs.x, x);
    call.reads(call->inputs.first_rows, inputs[1]);
    call.reads(call->inputs.second_rows, inputs[2]);
    return call;
  }

  Alignment alignment_;
};

// [pairs][1] wide distances between sequences of `x`, which is [samples][1][steps][channels]. Every
// row must name a sample.
inline Tensor soft_dtw(const Tensor& x, const Tensor& first_rows, const Tensor& second_rows,
                       Alignment alignment) {
  return call_op(std::make_shared<SoftDtw>(alignment), {x, first_rows, second_rows});
}

}  // namespace paraph
