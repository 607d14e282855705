#pragma once

#include "engine/op.h"
#include "kernels/gather/gather.h"

namespace paraph {

// Inputs: x, int32 indices.
class Gather final : public Op {
 public:
  std::string_view name() const override { return "gather"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), GatherForward{x.dtype(), shape_of(x, inputs[1])});
    call.reads(call->x, x);
    call.reads(call->indices, inputs[1]);
    Shape picked = x.shape();
    picked.front() = call->shape.picks;
    return {call.writes(call->y, picked, x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), GatherBackward{x.dtype(), shape_of(x, inputs[1])});
    call.reads(call->dy, dy);
    call.reads(call->indices, inputs[1]);
    return {call.writes(call->dx, x.shape(), x.dtype())};
  }

 private:
  static GatherShape shape_of(const Tensor& x, const Tensor& indices) {
    const int rows = x.shape().front();
    const int picks = indices.shape().front();
    expect_shape(indices, {picks, sizeof(int32_t)}, "a gather's indices");
    expect(indices.dtype() == DType::bytes, "a gather's indices must be 32-bit integers");
    return {rows, picks, static_cast<int>(x.count() / rows)};
  }
};

// Rows of the first axis, in any order and any number of times. An index that names no row gives
// zeros. `indices` is made by Tensor::of_structs<int32_t>.
inline Tensor gather_rows(const Tensor& x, const Tensor& indices) {
  return call_op(std::make_shared<Gather>(), {x, indices});
}

}  // namespace paraph
