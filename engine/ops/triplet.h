#pragma once

#include "engine/loss_op.h"

namespace paraph {

// `pairs` is Tensor::of_structs<Pair>. A triplet is a genuine and a forged pair that stand together
// in it with the same first row: see kernels/pair_loss/pair_loss.h.
inline Tensor triplet_loss(const Tensor& embeddings, const Tensor& pairs,
                           PairLossSettings settings = {}) {
  return call_op(std::make_shared<PairLossOp<TripletLoss>>(settings), {embeddings, pairs});
}

}  // namespace paraph
