// A bias for each channel and a ReLU, together or either alone.
#pragma once

#include "kernels/device/columns.h"
#include "kernels/variant.h"

namespace paraph {

// A NaN passes through, so that a diverged run is noticed. With `<=` this is one GPU instruction.
template <class Real>
PARAPH_HD Real rectify(Real value) {
  return value <= 0 ? Real(0) : value;
}

// The output tells where the ReLU was open, so its input need not be kept.
template <class Real>
PARAPH_HD Real rectify_gradient(Real dy, Real y) {
  return y > 0 ? dy : Real(0);
}

struct BiasReluForward {
  static constexpr std::string_view name = "bias_relu_forward";
  DType dtype;
  Columns shape;
  bool relu = false;
  const void* x;
  const void* bias = nullptr;  // wide
  void* y;

  Cost cost() const { return {2.0 * shape.count(), bytes_of(2 * shape.count(), dtype)}; }
};

// With a ReLU, `y` and `dx` are both given. Without one, dx is dy and neither is.
struct BiasReluBackward {
  static constexpr std::string_view name = "bias_relu_backward";
  DType dtype;
  Columns shape;
  const void* dy;
  const void* y = nullptr;
  void* dx = nullptr;     // may be y itself
  void* dbias = nullptr;  // wide

  Cost cost() const { return {2.0 * shape.count(), bytes_of((y ? 3 : 1) * shape.count(), dtype)}; }
};

}  // namespace paraph
