// The contrastive loss over a list of pairs: distance, loss and gradient in one kernel.
#pragma once

#include <cmath>

#include "kernels/device/columns.h"
#include "kernels/variant.h"

namespace paraph {

// Two rows of the embeddings. A weight of zero pads the list.
struct Pair {
  int32_t first;
  int32_t second;
  int32_t forged;
  float weight;
};

// Genuine pairs are pulled to within `genuine`, forged ones pushed beyond `forged`.
struct Margins {
  double genuine = 0;
  double forged = 1;
};

// The gradient of the first row is pull * (first - second), and of the second its negative.
template <class Real>
struct PairTerm {
  Real loss;
  Real pull;
};

template <class Real>
PARAPH_HD PairTerm<Real> contrastive_term(const Pair& pair, Real squared_distance,
                                          const Margins& margins) {
  const Real distance = std::sqrt(squared_distance);
  const Real excess = distance - Real(pair.forged ? margins.forged : margins.genuine);
  if (pair.forged ? excess >= 0 : excess <= 0) return {0, 0};
  // Equal embeddings give no direction to push in. Dividing by their distance would give a NaN.
  const Real pull = distance == 0 ? 0 : pair.weight * excess / distance;
  return {pair.weight * excess * excess / 2, pull};
}

// loss = the sum of all pairs' terms.
struct ContrastiveLoss {
  static constexpr std::string_view name = "contrastive_loss";
  DType dtype;
  Columns shape;
  int pair_count;
  Margins margins;
  const void* embeddings;
  const Pair* pairs;
  void* loss;  // one wide value
  void* gradient;

  Cost cost() const {
    return {7.0 * pair_count * shape.channels,
            bytes_of(2 * shape.count(), dtype) + 1.0 * pair_count * sizeof(Pair)};
  }
};

}  // namespace paraph
