// SigNet (Dey et al. 2017): the baseline of three of the papers.
#include "engine/ops/bias_relu.h"
#include "engine/ops/lrn.h"
#include "models/nets/common_recipes.h"
#include "models/nets/network.h"

namespace paraph {
namespace {

Tensors tower(Layers& layers, Tensor x) {
  constexpr PoolWindow pool{3, 3, 2, 2};

  x = lrn(relu(layers.conv("conv1", x, 96, square_window(11, /*stride=*/4))));  // 37x53x96
  x = layers.max_pool("pool1", x, pool);                                        // 18x26x96

  x = lrn(relu(layers.conv("conv2", x, 256, square_window(5, 1, /*pad=*/2))));  // 18x26x256
  x = layers.max_pool("pool2", x, pool);                                        // 8x12x256
  x = layers.dropout("dropout2", x, 0.3);

  x = relu(layers.conv("conv3", x, 384, square_window(3, 1, /*pad=*/1)));  // 8x12x384
  x = relu(layers.conv("conv4", x, 256, square_window(3, 1, /*pad=*/1)));  // 8x12x256
  x = layers.max_pool("pool4", x, pool);                                   // 3x5x256
  x = layers.dropout("dropout4", x, 0.3);

  x = relu(layers.dense("dense1", x, 1024));
  x = layers.dropout("dropout5", x, 0.5);
  return {relu(layers.dense("dense2", x, 128))};
}

constexpr Recipe paper{
    .name = "paper",
    .preprocessing = Preprocessing::standardized,
    .batches =
        ListBatches{.size = 128, .genuine_pairs_per_writer = 276, .forged_pairs_per_writer = 276},
    .optimizer = {.rule = UpdateRule::rmsprop, .second_decay = 0.9},
    .schedule = {.rate = 1e-4},
    .budget = until_validation_stalls};

}  // namespace

Network signet() {
  return {"signet", 155,
          220,      256,
          tower,    {best_for_scans(3e-4, 1500), paper, triplet_recipe(paper.preprocessing)}};
}

}  // namespace paraph
