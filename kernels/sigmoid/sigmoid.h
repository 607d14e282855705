// The logistic function.
#pragma once

#include <cmath>

#include "kernels/variant.h"

namespace paraph {

// Far below zero the exponential overflows to infinity, which still gives the right answer.
template <class Real>
PARAPH_HD Real logistic(Real value) {
  return 1 / (1 + std::exp(-value));
}

// The output gives the slope, so the input need not be kept.
template <class Real>
PARAPH_HD Real logistic_gradient(Real dy, Real y) {
  return dy * y * (1 - y);
}

struct SigmoidForward {
  static constexpr std::string_view name = "sigmoid_forward";
  DType dtype;
  int64_t count;
  const void* x;
  void* y;

  Cost cost() const { return {4.0 * count, bytes_of(2 * count, dtype)}; }
};

struct SigmoidBackward {
  static constexpr std::string_view name = "sigmoid_backward";
  DType dtype;
  int64_t count;
  const void* dy;
  const void* y;
  void* dx;

  Cost cost() const { return {3.0 * count, bytes_of(3 * count, dtype)}; }
};

}  // namespace paraph
