// Local response normalisation across channels (Krizhevsky et al. 2012):
//
//   y[c] = x[c] * base[c]^-beta,  base[c] = k + alpha / size * (sum of x^2 over c's neighbourhood)
//
// Backward recomputes the bases, which is cheaper than storing them.
#pragma once

#include <cmath>

#include "kernels/device/columns.h"
#include "kernels/variant.h"

namespace paraph {

struct LrnSettings {
  int size = 5;  // odd: a channel and as many on either side
  double k = 2;
  double alpha = 1e-4;
  double beta = 0.75;

  PARAPH_HD int reach() const { return size / 2; }
};

struct LrnForward {
  static constexpr std::string_view name = "lrn_forward";
  DType dtype;
  Columns shape;
  LrnSettings settings;
  const void* x;
  void* y;

  Cost cost() const { return {12.0 * shape.count(), bytes_of(2 * shape.count(), dtype)}; }
};

struct LrnBackward {
  static constexpr std::string_view name = "lrn_backward";
  DType dtype;
  Columns shape;
  LrnSettings settings;
  const void* x;
  const void* dy;
  void* dx;

  Cost cost() const { return {24.0 * shape.count(), bytes_of(3 * shape.count(), dtype)}; }
};

}  // namespace paraph
