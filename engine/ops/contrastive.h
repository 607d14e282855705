#pragma once

#include "engine/loss_op.h"

namespace paraph {

// `pairs` is Tensor::of_structs<Pair>, and names rows of `embeddings`.
inline Tensor contrastive_loss(const Tensor& embeddings, const Tensor& pairs,
                               PairLossSettings settings = {}) {
  return call_op(std::make_shared<PairLossOp<ContrastiveLoss>>(settings), {embeddings, pairs});
}

}  // namespace paraph
