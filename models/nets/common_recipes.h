// The recipes that several networks share.
#pragma once

#include "models/nets/recipe.h"

namespace paraph {

constexpr Augmentation scan_augmentation{
    .writer = {.rotation = 0.2, .shear = 0.15, .stretch = 0.2, .shift = 0.03, .bend = 0.04},
    .image = {.rotation = 0.03, .shear = 0.04, .stretch = 0.06, .shift = 0.02, .bend = 0.01},
    .pen_change = 0.1};

// For a network that embeds a scan. Each network sets its own rate and budget.
constexpr Recipe best_for_scans(double learning_rate, int64_t steps) {
  return {.name = "best",
          .preprocessing = Preprocessing::clean,
          .unit_embeddings = true,
          .fewest_steps_for_dropout = 500,
          .pair_loss = {.margins = {.genuine = 0.15, .forged = 0.5}},
          .batches =
              WriterBatches{.writers = 8, .genuine = 6, .forged = 4, .random_forgery_share = 0.25},
          .augmentation = scan_augmentation,
          .optimizer = {.rule = UpdateRule::adamw, .second_decay = 0.99, .weight_decay = 0.3},
          .schedule = {.kind = Schedule::Kind::one_cycle, .rate = learning_rate},
          .budget = {.steps = steps}};
}

// "Signature Forgery Detection Using Siamese Networks": any embedding network, on triplets.
constexpr Recipe triplet_recipe(Preprocessing preprocessing) {
  return {.name = "triplet",
          .preprocessing = preprocessing,
          .loss = Loss::triplet,
          .pair_loss = {.margins = {.forged = 0.5}, .squared = true},
          .batches = thirty_two_a_step,
          .budget = until_validation_stalls};
}

}  // namespace paraph
