#include "models/training/training_step.h"

#include "engine/ops/add.h"
#include "engine/ops/contrastive.h"
#include "engine/ops/cross_entropy.h"
#include "engine/ops/triplet.h"

namespace paraph {

TrainingStep::TrainingStep(const Verifier& verifier, const Recipe& recipe, const Backend& backend,
                           Samples samples, const Batch& like, uint64_t seed,
                           Feed::Residence residence)
    : feed_(backend.device, backend.precision, verifier, samples,
            std::ssize(like.selection.placements), residence),
      pairs_(Tensor::of_structs<Pair>(backend.device, std::ssize(like.pairs))),
      learner_(backend.device,
               [&](Layers& layers) { return siamese_loss(layers, verifier, recipe); },
               {backend.precision, recipe.optimizer, seed, backend.plan}) {}

// All branches of the Siamese network are one batch through one set of weights.
Tensor TrainingStep::siamese_loss(Layers& layers, const Verifier& verifier, const Recipe& recipe) {
  if (!recipe.dropout) layers.skip_dropout();
  const Tensors encodings = verifier.encode(layers, feed_.batch());

  const LayerScope scope("loss");
  Tensor loss;
  if (recipe.loss == Loss::contrastive)
    loss = contrastive_loss(encodings[0], pairs_, recipe.pair_loss);
  if (recipe.loss == Loss::triplet) loss = triplet_loss(encodings[0], pairs_, recipe.pair_loss);
  if (verifier.head == Head::none) return loss;

  reference_rows_ = Tensor::of_structs<int32_t>(pairs_.device(), pairs_.shape()[0]);
  query_rows_ = Tensor::of_structs<int32_t>(pairs_.device(), pairs_.shape()[0]);
  const Tensor of_head = inverse_supervision_loss(
      verifier.compare(layers, encodings, reference_rows_, query_rows_), verifier.logit_weights(),
      pairs_, recipe.match_logit.sharpness, recipe.match_logit.first_threshold);
  return loss ? add(loss, of_head) : of_head;
}

void TrainingStep::prepare(const Batch& batch, int64_t step, double learning_rate) {
  feed_.select(batch.selection);
  pairs_.write_structs<Pair>(batch.pairs);
  if (reference_rows_) {
    std::vector<int32_t> rows(batch.pairs.size());
    std::ranges::transform(batch.pairs, rows.begin(), &Pair::first);
    reference_rows_.write_structs<int32_t>(rows);
    std::ranges::transform(batch.pairs, rows.begin(), &Pair::second);
    query_rows_.write_structs<int32_t>(rows);
  }
  learner_.prepare(step, learning_rate);
}

}  // namespace paraph
