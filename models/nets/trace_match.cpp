// Our verifier for pen traces: convolutions along time describe each moment of the movement, and
// soft DTW aligns two such sequences. docs/networks.md gives the reasons for its settings.
#include "engine/ops/add.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/soft_dtw.h"
#include "engine/ops/unit_length.h"
#include "models/data/time_functions.h"
#include "models/nets/network.h"

namespace paraph {
namespace {

constexpr ConvWindow along_time(int stride = 1) {
  return {.width = 5, .stride_x = stride, .pad_x = 2};
}

Tensor block(Layers& layers, const std::string& number, const Tensor& x, int stride = 1) {
  const Tensor activation = relu(layers.conv("conv" + number, x, 64, along_time(stride)));
  return layers.batch_norm("norm" + number, activation);
}

Tensors local_features(Layers& layers, const Tensor& input) {
  const Shape& shape = input.shape();
  Tensor x = input.view({shape[0], 1, shape[1], shape[2]});  // 256x16
  x = block(layers, "1", x, /*stride=*/2);                   // 128x64
  x = add(x, block(layers, "2", x));                         // 128x64
  x = layers.conv("conv3", x, 16, along_time());             // 128x16

  const LayerScope scope("features");
  return {unit_length(x)};
}

Tensor aligned_distance(const Tensors& encodings, const Tensor& reference_rows,
                        const Tensor& query_rows) {
  return soft_dtw(encodings.at(0), reference_rows, query_rows,
                  {.softness = 0.05, .warp_penalty = 0.1});
}

constexpr Recipe best{
    .name = "best",
    .preprocessing = Preprocessing::time_functions,
    .head = Head::match,
    .loss = Loss::cross_entropy,
    .match_logit = {.sharpness = 10, .first_threshold = 0.6},
    .batches = WriterBatches{.writers = 4, .genuine = 4, .forged = 4, .random_forgery_share = 0.1},
    .augmentation = {.writer = {.rotation = 3.14, .shear = 0.3, .stretch = 0.3},
                     .image = {.rotation = 0.25, .shear = 0.25, .stretch = 0.25},
                     .writer_tempo = 0.5,
                     .sample_tempo = 0.1,
                     .writer_rhythm = 0.15,
                     .writer_pressure_drift = 0.1,
                     .writer_pressure_swing = 0.3,
                     .mirror_chance = 0.5,
                     .backwards_chance = 0.5,
                     .no_pressure_chance = 0.1},
    .optimizer = {.rule = UpdateRule::adamw, .second_decay = 0.99, .weight_decay = 0.05},
    .schedule = {.kind = Schedule::Kind::one_cycle, .rate = 1e-2},
    // A few validation writers often prefer an early checkpoint by chance, so the last one is kept.
    .budget = {.steps = 3000, .validations = 1}};

}  // namespace

Network trace_match() {
  return {.name = "trace-match",
          .height = 256,
          .width = time_function_count,
          .profile_images = 32,
          .encode = local_features,
          .recipes = {best},
          .match = aligned_distance,
          .usual_spread = 0.55};
}

}  // namespace paraph
