// The contrastive and triplet losses: distance, mining, loss and gradient in one kernel.
//
// Both read a list of pairs. Neighbours in the list with the same `first` row form a group with
// that row as anchor, and a group's triplets are each of its genuine pairs with each of its forged
// ones. So one list can hold given pairs, given triplets, or all those of a batch.
#pragma once

#include "kernels/device/columns.h"
#include "kernels/pair_loss/distance.h"
#include "kernels/pair_loss/pair.h"
#include "kernels/variant.h"

namespace paraph {

// Contrastive: genuine pairs are pulled to within `genuine`, forged ones pushed beyond `forged`.
// Triplet: a forgery is pushed until it is `forged` further from the anchor than a genuine one.
struct Margins {
  double genuine = 0;
  double forged = 1;
};

// Which of its group's forged pairs each genuine pair is set against.
enum class Mining {
  all,
  hard,       // the nearest
  semi_hard,  // the nearest that is further than the genuine one or, with none, the furthest
};

struct PairLossSettings {
  Margins margins;
  Metric metric = Metric::euclidean;
  Mining mining = Mining::all;
  bool squared = false;  // triplet: compare squared distances
};

// One a pair, in the workspace. `pull` first gathers the loss's slope in the distance, and ends as
// the factor on signed_power(first - second) in the gradient of the first row.
template <class Real>
struct PairTerm {
  Real distance;
  Real loss;
  Real pull;
};

// loss = the sum of all terms.
struct PairLoss {
  DType dtype;
  Columns shape;
  int pair_count;
  PairLossSettings settings;
  const void* embeddings;
  const Pair* pairs;
  void* loss;  // one wide value
  void* gradient;

  Cost cost() const {
    return {7.0 * pair_count * shape.channels,
            bytes_of(2 * shape.count(), dtype) + 1.0 * pair_count * sizeof(Pair)};
  }
};

struct ContrastiveLoss : PairLoss {
  static constexpr std::string_view name = "contrastive_loss";

  PARAPH_HD bool needs_groups() const { return settings.mining != Mining::all; }

  template <class Real>
  PARAPH_HD void add_pair(PairTerm<Real>& term, bool forged, Real weight) const {
    const Margins& margins = settings.margins;
    const Real excess = term.distance - Real(forged ? margins.forged : margins.genuine);
    if (forged ? excess >= 0 : excess <= 0) return;
    term.loss += weight * excess * excess / 2;
    term.pull += weight * excess;
  }

  template <class Real>
  PARAPH_HD void add_triplet(PairTerm<Real>& genuine, PairTerm<Real>& forged, Real weight) const {
    add_pair(genuine, false, weight);
    add_pair(forged, true, weight);
  }
};

struct TripletLoss : PairLoss {
  static constexpr std::string_view name = "triplet_loss";

  PARAPH_HD static bool needs_groups() { return true; }

  // A triplet stands for two pairs, so it weighs twice its genuine one.
  template <class Real>
  PARAPH_HD void add_triplet(PairTerm<Real>& genuine, PairTerm<Real>& forged, Real weight) const {
    const Real near = genuine.distance;
    const Real far = forged.distance;
    const bool squared = settings.squared;
    const Real excess =
        Real(settings.margins.forged) + (squared ? near * near - far * far : near - far);
    if (excess <= 0) return;
    genuine.loss += 2 * weight * excess;
    genuine.pull += 2 * weight * (squared ? 2 * near : 1);
    forged.pull -= 2 * weight * (squared ? 2 * far : 1);
  }
};

}  // namespace paraph
