#pragma once

#include "engine/ops/max_pool.h"
#include "kernels/average_pool/average_pool.h"

namespace paraph {

// Input: x.
class AveragePool final : public Op {
 public:
  explicit AveragePool(PoolWindow window) : window_(window) {}

  std::string_view name() const override { return "average_pool"; }

  Traced forward(const Tensors& inputs) const override {
    KernelCall call = forward_call(inputs[0]);
    return results_of(call, inputs[0]);
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call = backward_call(x, dy);
    return {call.writes(call->dx, x.shape(), x.dtype())};
  }

  // The rest are the pieces above, to which a fused op adds operands.

  PoolWindow window() const { return window_; }

  KernelCall<AveragePoolForward> forward_call(const Tensor& x) const {
    KernelCall call(x.device(), AveragePoolForward{x.dtype(), pool_shape(x, window_)});
    call.reads(call->x, x);
    return call;
  }

  static Traced results_of(KernelCall<AveragePoolForward>& call, const Tensor& x) {
    return {call.writes(call->y, pooled_shape(call->shape), x.dtype())};
  }

  KernelCall<AveragePoolBackward> backward_call(const Tensor& x, const Tensor& dy) const {
    KernelCall call(x.device(), AveragePoolBackward{x.dtype(), pool_shape(x, window_)});
    call.reads(call->dy, dy);
    return call;
  }

 private:
  PoolWindow window_;
};

inline Tensor average_pool(const Tensor& x, PoolWindow window) {
  return call_op(std::make_shared<AveragePool>(window), {x});
}

}  // namespace paraph
