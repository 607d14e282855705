#pragma once

#include "models/nets/common_recipes.h"

namespace paraph {

// Its head costs a sixth of an image for each pair, so a step has fewer images and pairs.
constexpr Recipe idn_best() {
  Recipe recipe = best_for_scans(1e-3, 1500);
  recipe.unit_embeddings = false;
  recipe.head = Head::pairwise;
  recipe.loss = Loss::cross_entropy;
  recipe.batches =
      WriterBatches{.writers = 4, .genuine = 4, .forged = 2, .random_forgery_share = 0.25};
  return recipe;
}

constexpr Recipe idn_paper{
    .name = "paper",
    .preprocessing = Preprocessing::otsu,
    .head = Head::pairwise,
    .loss = Loss::cross_entropy,
    .batches =
        ListBatches{.size = 32, .genuine_pairs_per_writer = 190, .forged_pairs_per_writer = 190},
    .budget = until_validation_stalls};

}  // namespace paraph
