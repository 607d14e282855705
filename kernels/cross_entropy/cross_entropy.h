// Binary cross-entropy from logits, for one head or the weighted heads of inverse supervision.
// A logit is the evidence that its pair is forged.
#pragma once

#include <cmath>

#include "kernels/pair_loss/pair.h"
#include "kernels/variant.h"

namespace paraph {

// -log of the probability that the logit gives to the truth, in a form that cannot overflow.
template <class Real>
PARAPH_HD Real cross_entropy_of(Real logit, bool forged) {
  const Real wrong = forged ? -logit : logit;
  return (wrong < 0 ? 0 : wrong) + std::log1p(std::exp(-std::abs(logit)));
}

struct LogitHead {
  double weight;
  const void* logits;  // one a pair
  void* gradient;
};

// loss = the sum over heads and pairs of both weights times the cross-entropy.
struct CrossEntropyLoss {
  static constexpr std::string_view name = "cross_entropy_loss";
  static constexpr int max_heads = 3;
  DType dtype;
  int pair_count;
  int head_count;
  LogitHead heads[max_heads];
  const Pair* pairs;
  void* loss;  // one wide value
  // A head's value v stands for the logit sharpness * (v - centre).
  double sharpness = 1;
  double centre = 0;

  Cost cost() const {
    return {20.0 * head_count * pair_count,
            bytes_of(2 * head_count * pair_count, dtype) + 1.0 * pair_count * sizeof(Pair)};
  }
};

}  // namespace paraph
