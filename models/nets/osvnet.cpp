// OSVNet: a pen trace as a vector of global features. docs/networks.md says which choices are ours.
#include "engine/ops/bias_relu.h"
#include "engine/ops/lrn.h"
#include "engine/ops/sigmoid.h"
#include "kernels/errors.h"
#include "models/nets/common_recipes.h"
#include "models/nets/network.h"

namespace paraph {
namespace {

// The sizes are for 47 features.
Tensors tower(Layers& layers, Tensor x) {
  constexpr ConvWindow window{.width = 3, .pad_x = 1};
  constexpr PoolWindow pool{1, 2, 1, 2};
  if (x.shape()[2] < 4) throw InputError("osvnet: it pools twice, so it needs 4 features or more");

  x = lrn(relu(layers.conv("conv1", x, 16, window)));  // 47x16
  x = layers.max_pool("pool1", x, pool);               // 23x16
  x = lrn(relu(layers.conv("conv2", x, 16, window)));  // 23x16
  x = layers.max_pool("pool2", x, pool);               // 11x16
  x = layers.dropout("dropout2", x, 0.5);

  x = sigmoid(layers.dense("dense1", x, 36));
  x = layers.batch_norm("norm", x);
  x = layers.dropout("dropout3", x, 0.5);
  return {sigmoid(layers.dense("dense2", x, 36))};
}

constexpr Recipe best{
    .name = "best",
    .preprocessing = Preprocessing::pen_features,
    .dropout = false,
    .loss = Loss::triplet,
    .pair_loss = {.margins = {.forged = 1}, .metric = Metric::manhattan},
    .batches = WriterBatches{.writers = 8, .genuine = 6, .forged = 4, .random_forgery_share = 0.1},
    .augmentation = {.writer_noise = 0.6, .sample_noise = 0.4},
    .optimizer = {.rule = UpdateRule::adamw, .second_decay = 0.99, .weight_decay = 0.01},
    .schedule = {.kind = Schedule::Kind::one_cycle, .rate = 3e-3},
    .budget = {.steps = 2000}};

constexpr Recipe paper{.name = "paper",
                       .preprocessing = Preprocessing::pen_features,
                       .batches = thirty_two_a_step,
                       .budget = until_validation_stalls};

}  // namespace

Network osvnet() {
  return {"osvnet", 1, 47, 72, tower, {best, paper, triplet_recipe(paper.preprocessing)}};
}

}  // namespace paraph
