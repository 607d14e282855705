// "Siamese Convolutional Neural Network-Based Twin Structure Model for Independent Offline
// Signature Verification". docs/networks.md says which choices are ours.
#include "engine/ops/bias_relu.h"
#include "models/nets/common_recipes.h"
#include "models/nets/network.h"

namespace paraph {
namespace {

Tensors tower(Layers& layers, Tensor x) {
  constexpr PoolWindow pool{3, 3, 2, 2};

  x = relu(layers.conv("conv1", x, 32, square_window(3, /*stride=*/2)));  // 77x109x32
  x = layers.batch_norm("norm1", x);
  x = layers.max_pool("pool1", x, pool);  // 38x54x32

  x = relu(layers.conv("conv2", x, 64, square_window(3, 1, /*pad=*/2)));  // 40x56x64
  x = layers.batch_norm("norm2", x);
  x = layers.max_pool("pool2", x, pool);  // 19x27x64
  x = layers.dropout("dropout2", x, 0.3);

  x = relu(layers.conv("conv3", x, 128, square_window(3, 1, /*pad=*/1)));  // 19x27x128

  x = relu(layers.conv("conv4", x, 256, square_window(3, 1, /*pad=*/1)));  // 19x27x256
  x = layers.max_pool("pool4", x, pool);                                   // 9x13x256
  x = layers.dropout("dropout4", x, 0.3);

  x = relu(layers.dense("dense1", x, 1024));
  return {layers.dense("dense2", x, 128)};
}

constexpr Recipe paper{
    .name = "paper",
    .preprocessing = Preprocessing::resize,
    .batches =
        ListBatches{.size = 128, .genuine_pairs_per_writer = 276, .forged_pairs_per_writer = 300},
    .optimizer = {.rule = UpdateRule::rmsprop, .second_decay = 0.9, .weight_decay = 5e-4},
    .schedule = {.kind = Schedule::Kind::plateau, .rate = 1e-3},
    .budget = {.epochs = 10}};

}  // namespace

Network twin_cnn() {
  return {"twin-cnn", 155,
          220,        256,
          tower,      {best_for_scans(1e-3, 1200), paper, triplet_recipe(paper.preprocessing)}};
}

}  // namespace paraph
