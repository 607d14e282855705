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

// There is no batch norm, since the padding would enter its statistics.
Tensors local_features(Layers& layers, const Tensor& input) {
  constexpr int stride = 2;
  const Shape& shape = input.shape();
  const Tensor functions = input.view({shape[0], 1, shape[1], shape[2]});  // 384x16

  Tensor x = relu(layers.conv("conv1", functions, 64, along_time(stride)));  // 192x64
  x = add(x, relu(layers.conv("conv2", x, 64, along_time())));               // 192x64
  x = layers.conv("conv3", x, 16, along_time());                             // 192x16

  const LayerScope scope("features");
  return {unit_length(x), sequence_lengths(functions, stride)};
}

Tensor aligned_distance(const Tensors& encodings, const Tensor& reference_rows,
                        const Tensor& query_rows) {
  return soft_dtw(encodings.at(0), encodings.at(1), reference_rows, query_rows,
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
                     .writer_tempo = 0.3,
                     .sample_tempo = 0.1,
                     .mirror_chance = 0.5,
                     .backwards_chance = 0.5,
                     .no_pressure_chance = 0.1},
    .optimizer = {.rule = UpdateRule::adamw, .second_decay = 0.99, .weight_decay = 0.05},
    .schedule = {.kind = Schedule::Kind::one_cycle, .rate = 1e-2},
    .budget = {.steps = 1500, .validations = 4}};

}  // namespace

Network trace_match() {
  return {.name = "trace-match",
          .height = 384,
          .width = time_function_count,
          .profile_images = 32,
          .encode = local_features,
          .recipes = {best},
          .match = aligned_distance,
          .usual_spread = 0.45};
}

}  // namespace paraph
