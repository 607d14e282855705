// Local response normalisation across channels (Krizhevsky et al. 2012):
//
//   y[c] = x[c] * base[c]^-beta,  base[c] = k + alpha / size * (sum of x^2 around c)
//
// A max pool may follow in the same pass, so that the normalised tensor is never stored. Backward
// works the bases out again, which is cheaper than reading them.
#pragma once

#include "kernels/max_pool/max_pool.h"

namespace paraph {

// Only the power is left to each rung.
template <class Real>
struct LrnFormula {
  Real k;
  Real square_weight;
  Real pull_weight;

  PARAPH_HD Real base(Real squares_around) const { return k + square_weight * squares_around; }

  // `direct` is dy * base^-beta, the gradient if the base held still. But x is also in the bases
  // around it, and each of those channels pulls on it with this.
  PARAPH_HD static Real pull(Real direct, Real x, Real inverse_base) {
    return direct * x * inverse_base;
  }

  PARAPH_HD Real gradient(Real direct, Real x, Real pulls_around) const {
    return direct - pull_weight * x * pulls_around;
  }
};

struct LrnSettings {
  int size = 5;  // odd: a channel and as many on either side
  double k = 2;
  double alpha = 1e-4;
  double beta = 0.75;

  template <class Real>
  PARAPH_HD LrnFormula<Real> formula() const {
    return {Real(k), Real(alpha / size), Real(2 * beta * alpha / size)};
  }

  // The tuned rungs take these alone: two square roots then make the power.
  static constexpr int usual_reach = 2;
  bool is_usual() const { return size == 2 * usual_reach + 1 && beta == 0.75; }
};

// The window of an LRN that no pool follows.
constexpr PoolWindow no_pooling{1, 1, 1, 1};

struct LrnForward {
  static constexpr std::string_view name = "lrn_forward";
  DType dtype;
  PoolShape shape;
  LrnSettings settings;
  const void* x;
  DropoutMask dropout;  // optional: of y
  void* y;
  uint8_t* winners = nullptr;  // as a max pool's

  Cost cost() const {
    return {10.0 * shape.in_count() + 1.0 * shape.out_count() * shape.window.taps(),
            bytes_of(shape.in_count() + shape.out_count(), dtype) +
                (winners ? bytes_of(shape.out_count(), DType::bytes) : 0)};
  }
};

// Back through the pool and the LRN, and with `dbias` through the bias and ReLU that made x.
struct LrnBackward {
  static constexpr std::string_view name = "lrn_backward";
  DType dtype;
  PoolShape shape;
  LrnSettings settings;
  const void* dy;
  double kept_scale = 1;             // of the forward pass's dropout
  const uint8_t* winners = nullptr;  // needed unless the window is no_pooling
  const void* x;
  void* dx;
  void* dbias = nullptr;  // wide

  Cost cost() const {
    return {24.0 * shape.in_count(), bytes_of(2 * shape.in_count() + shape.out_count(), dtype) +
                                         (winners ? bytes_of(shape.out_count(), DType::bytes) : 0)};
  }
};

}  // namespace paraph
