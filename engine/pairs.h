// Lists of pairs as the host holds them.
#pragma once

#include <span>
#include <vector>

#include "engine/ops/contrastive.h"

namespace paraph {

// For a list that is the same at every step. One that changes is a Tensor::of_structs<Pair>.
Tensor contrastive_loss(const Tensor& embeddings, std::span<const Pair> pairs,
                        PairLossSettings settings = {});

// Reads `embeddings`, and gives the distance between the two rows of each pair.
std::vector<float> pair_distances(const Tensor& embeddings, std::span<const Pair> pairs,
                                  Metric metric = Metric::euclidean);

}  // namespace paraph
