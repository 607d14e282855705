// Residual attention, x + x * mask, and the bias and sigmoid that can share its pass.
#pragma once

#include "kernels/device/columns.h"
#include "kernels/variant.h"

namespace paraph {

// Also the gradient of x, given dy in its place.
template <class Real>
PARAPH_HD Real attended(Real x, Real mask) {
  return x + x * mask;
}

// With a bias, `mask` holds logits and the mask is sigmoid(logit + bias). It is never stored: the
// backward pass works it out again.
struct AttendForward {
  static constexpr std::string_view name = "attend_forward";
  DType dtype;
  Columns shape;
  const void* x;
  const void* mask;
  const void* bias = nullptr;  // wide
  void* y;

  Cost cost() const { return {2.0 * shape.count(), bytes_of(3 * shape.count(), dtype)}; }
};

// `bias` and `dbias` are given together.
struct AttendBackward {
  static constexpr std::string_view name = "attend_backward";
  DType dtype;
  Columns shape;
  const void* dy;
  const void* x;
  const void* mask;
  const void* bias = nullptr;  // wide
  void* dx;
  void* dmask;
  void* dbias = nullptr;  // wide

  Cost cost() const { return {3.0 * shape.count(), bytes_of(5 * shape.count(), dtype)}; }
};

}  // namespace paraph
