// Our verifier for scans. It never squeezes a signature into one vector: each patch of strokes gets
// its own, and is compared with the most similar patch near the same place in the other signature.
#include "engine/ops/add.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/local_match.h"
#include "engine/ops/unit_length.h"
#include "models/nets/common_recipes.h"
#include "models/nets/named.h"
#include "models/nets/network.h"

namespace paraph {
namespace {

constexpr ConvWindow padded = square_window(3, 1, /*pad=*/1);
constexpr PoolWindow halving{2, 2, 2, 2};
// A cell's 8x8 pixels, with the border that the first convolution takes off.
constexpr PoolWindow cell{10, 10, 8, 8};

enum Encoding { features, ink };

Tensor block(Layers& layers, const std::string& number, const Tensor& x, int channels,
             ConvWindow window = padded) {
  const Tensor activation = relu(layers.conv("conv" + number, x, channels, window));
  return layers.batch_norm("norm" + number, activation);
}

Tensors describe_cells(Layers& layers, const Tensor& image) {
  Tensor x = block(layers, "1", image, 16, square_window(3, 1));
  x = layers.average_pool("pool1", x, halving);                      // 48x128x16
  x = layers.max_pool("pool2", block(layers, "2", x, 32), halving);  // 24x64x32
  x = layers.max_pool("pool3", block(layers, "3", x, 64), halving);  // 12x32x64
  x = block(layers, "4", x, 64);
  x = named("add5", add, x, block(layers, "5", x, 64));
  x = layers.conv("features", x, 32, square_window(1, 1));  // 12x32x32
  return {named("unit", unit_length, x), layers.average_pool("ink", image, cell)};
}

Tensor match_cells(const Tensors& cells, const Tensor& reference_rows, const Tensor& query_rows) {
  return local_match(cells[features], cells[ink], reference_rows, query_rows,
                     {.reach = 4, .stiffness = 0.005});
}

constexpr Recipe best{
    .name = "best",
    .preprocessing = Preprocessing::clean,
    .head = Head::match,
    .loss = Loss::cross_entropy,
    .match_logit = {.sharpness = 50, .first_threshold = 0.3},
    .batches = WriterBatches{.writers = 6, .genuine = 5, .forged = 5, .random_forgery_share = 0.15},
    .augmentation = scan_augmentation,
    .optimizer = {.rule = UpdateRule::adamw, .second_decay = 0.99, .weight_decay = 0.1},
    .schedule = {.kind = Schedule::Kind::one_cycle, .rate = 3e-3},
    .budget = {.steps = 2500}};

}  // namespace

Network stroke_match() {
  return {.name = "stroke-match",
          .height = 98,
          .width = 258,
          .profile_images = 64,
          .encode = describe_cells,
          .recipes = {best},
          .match = match_cells,
          .usual_spread = 0.26};
}

}  // namespace paraph
