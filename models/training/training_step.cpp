#include "models/training/training_step.h"

#include <array>

#include "engine/ops/contrastive.h"
#include "kernels/dropout/dropout.h"

namespace paraph {
namespace {

// All branches of the Siamese network are one batch through one set of weights.
Tensor siamese_loss(const Network& network, const Recipe& recipe, Layers layers,
                    const Tensor& images, const Tensor& pairs) {
  const Tensor embeddings = Embedder::of(network, recipe)(layers, images);
  const LayerScope scope("loss");
  return contrastive_loss(embeddings, pairs, recipe.margins);
}

}  // namespace

TrainingStep::TrainingStep(const Network& network, const Recipe& recipe, const Backend& backend,
                           ImageBytes images, const Batch& like, uint64_t seed,
                           ImageFeed::Residence residence)
    : seed_(seed),
      parameters_(backend.device, backend.precision),
      feed_(backend.device, backend.precision, images, std::ssize(like.images), residence),
      pairs_(Tensor::of_structs<Pair>(backend.device, std::ssize(like.pairs))),
      counter_(Tensor::of_structs<RandomCounter>(backend.device)),
      loss_(siamese_loss(network, recipe, Layers(parameters_, counter_), feed_.batch(), pairs_)),
      optimizer_(parameters_.trainable(), recipe.optimizer),
      plan_(plan_training(loss_, optimizer_, backend.plan)) {
  parameters_.initialize(seed);
}

void TrainingStep::prepare(const Batch& batch, int64_t step, double learning_rate) {
  feed_.select(batch.images);
  pairs_.write_structs<Pair>(batch.pairs);
  counter_.write_structs<RandomCounter>(
      std::array{RandomCounter{seed_, static_cast<uint32_t>(step)}});
  optimizer_.set_step(step, learning_rate);
}

}  // namespace paraph
