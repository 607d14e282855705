// Scales each row to length one.
#pragma once

#include <cmath>

#include "kernels/device/columns.h"
#include "kernels/variant.h"

namespace paraph {

// The epsilon keeps a row of zeros, and its gradient, finite.
template <class Real>
PARAPH_HD Real inverse_length(Real squares) {
  return 1 / std::sqrt(squares + Real(1e-12));
}

// dy without its part along x, which could only change the length. `along` is the row's x . dy.
template <class Real>
PARAPH_HD Real unit_length_gradient(Real dy, Real x, Real inverse, Real along) {
  return inverse * (dy - x * inverse * (inverse * along));
}

struct UnitLengthForward {
  static constexpr std::string_view name = "unit_length_forward";
  DType dtype;
  Columns shape;
  const void* x;
  void* y;

  Cost cost() const { return {3.0 * shape.count(), bytes_of(2 * shape.count(), dtype)}; }
};

struct UnitLengthBackward {
  static constexpr std::string_view name = "unit_length_backward";
  DType dtype;
  Columns shape;
  const void* x;
  const void* dy;
  void* dx;

  Cost cost() const { return {8.0 * shape.count(), bytes_of(3 * shape.count(), dtype)}; }
};

}  // namespace paraph
