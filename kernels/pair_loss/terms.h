// From distances to losses and pulls: the middle step of a pair loss, the same on every rung.
#pragma once

#include "kernels/pair_loss/pair_loss.h"

namespace paraph {

// Whether mining takes a forgery at `candidate` over one at `held`, for a genuine pair at
// `genuine`.
template <class Real>
PARAPH_HD bool is_better_negative(Mining mining, Real candidate, Real held, Real genuine) {
  if (mining == Mining::hard) return candidate < held;
  if (held > genuine) return candidate > genuine && candidate < held;
  return candidate > held;
}

template <class Loss, class Real>
PARAPH_HD void score_group(const Loss& op, PairTerm<Real>* terms, int begin, int end) {
  const Mining mining = op.settings.mining;
  const auto forged_weight = [&](int at) { return op.pairs[at].forged ? op.pairs[at].weight : 0; };
  Real all_forged = 0;
  for (int at = begin; at < end; ++at) all_forged += forged_weight(at);

  for (int genuine = begin; genuine < end; ++genuine) {
    if (op.pairs[genuine].forged) continue;
    const Real weight = op.pairs[genuine].weight;
    int mined = -1;
    for (int at = begin; at < end; ++at) {
      if (forged_weight(at) == 0) continue;
      if (mining == Mining::all) {
        op.add_triplet(terms[genuine], terms[at], weight * forged_weight(at) / all_forged);
      } else if (mined < 0 || is_better_negative(mining, terms[at].distance, terms[mined].distance,
                                                 terms[genuine].distance)) {
        mined = at;
      }
    }
    if (mined >= 0) op.add_triplet(terms[genuine], terms[mined], weight);
  }
}

// Call once for each pair, in any order, when every term holds its distance and zeros. The first
// pair of a group does the work of all.
template <class Loss, class Real>
PARAPH_HD void score_from(const Loss& op, PairTerm<Real>* terms, int begin) {
  int end = begin + 1;
  if (op.needs_groups()) {
    const int anchor = op.pairs[begin].first;
    if (begin > 0 && op.pairs[begin - 1].first == anchor) return;
    while (end < op.pair_count && op.pairs[end].first == anchor) ++end;
    score_group(op, terms, begin, end);
  } else if constexpr (std::is_same_v<Loss, ContrastiveLoss>) {
    op.add_pair(terms[begin], op.pairs[begin].forged != 0, Real(op.pairs[begin].weight));
  }
  for (int at = begin; at < end; ++at) {
    terms[at].pull = pull_of(op.settings.metric, terms[at].distance, terms[at].pull);
  }
}

// The terms, then one wide sum for each value of the gradient.
inline size_t terms_and_sums_bytes(const PairLoss& op, const DeviceInfo& /*device*/) {
  return (3 * op.pair_count + op.shape.count()) * size_of(wide(op.dtype));
}

}  // namespace paraph
