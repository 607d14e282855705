// A layer of one's own, y = x / (1 + |x|): its two kernels' arguments, their formulas and the op.
#pragma once

#include <cmath>

#include "engine/op.h"

namespace paraph {

template <class Real>
PARAPH_HD Real softsign_of(Real x) {
  return x / (1 + std::abs(x));
}

template <class Real>
PARAPH_HD Real softsign_slope(Real x) {
  return 1 / ((1 + std::abs(x)) * (1 + std::abs(x)));
}

struct SoftsignForward {
  static constexpr std::string_view name = "softsign_forward";
  DType dtype;
  int64_t count;
  const void* x;
  void* y;

  Cost cost() const { return {3.0 * count, bytes_of(2 * count, dtype)}; }
};

struct SoftsignBackward {
  static constexpr std::string_view name = "softsign_backward";
  DType dtype;
  int64_t count;
  const void* x;
  const void* dy;
  void* dx;

  Cost cost() const { return {5.0 * count, bytes_of(3 * count, dtype)}; }
};

class Softsign final : public Op {
 public:
  std::string_view name() const override { return "softsign"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), SoftsignForward{x.dtype(), x.count()});
    call.reads(call->x, x);
    return {call.writes(call->y, x.shape(), x.dtype())};
  }

  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    KernelCall call(x.device(), SoftsignBackward{x.dtype(), x.count()});
    call.reads(call->x, x);
    call.reads(call->dy, dy);
    return {call.writes(call->dx, x.shape(), x.dtype())};
  }
};

inline Tensor softsign(const Tensor& x) { return call_op(std::make_shared<Softsign>(), {x}); }

}  // namespace paraph
