// The triplet Siamese similarity network. Its similarity network is in verifier.cpp, since every
// embedding network can be given one. docs/networks.md says which choices are ours.
#include "engine/ops/bias_relu.h"
#include "models/nets/common_recipes.h"
#include "models/nets/network.h"

namespace paraph {
namespace {

Tensors tower(Layers& layers, Tensor x) {
  constexpr PoolWindow pool{2, 2, 2, 2};

  x = relu(layers.conv("conv1", x, 32, square_window(3)));  // 254x254x32
  x = layers.batch_norm("norm1", x);
  x = layers.average_pool("pool1", x, pool);  // 127x127x32
  x = layers.dropout("dropout1", x, 0.25);

  x = relu(layers.conv("conv2", x, 64, square_window(3)));  // 125x125x64
  x = layers.batch_norm("norm2", x);
  x = layers.average_pool("pool2", x, pool);  // 62x62x64
  x = layers.dropout("dropout2", x, 0.25);

  return {layers.dense("dense", x, 128)};
}

constexpr Recipe best() {
  Recipe recipe = best_for_scans(1e-3, 1000);
  recipe.head = Head::pairwise;
  recipe.loss = Loss::triplet;
  recipe.pair_loss = {.margins = {.forged = 0.4}};
  return recipe;
}

constexpr Recipe paper{.name = "paper",
                       .preprocessing = Preprocessing::box_standardized,
                       .head = Head::pairwise,
                       .loss = Loss::triplet,
                       .pair_loss = {.margins = {.forged = 0.4}},
                       .batches = thirty_two_a_step,
                       .budget = until_validation_stalls};

}  // namespace

Network tssn() {
  return {"tssn", 256, 256, 96, tower, {best(), paper, triplet_recipe(paper.preprocessing)}};
}

}  // namespace paraph
