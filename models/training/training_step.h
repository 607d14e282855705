#pragma once

#include "engine/learner.h"
#include "models/nets/backend.h"
#include "models/training/sampler.h"

namespace paraph {

// One step from pixels to updated weights, planned once for the sizes of `like`.
class TrainingStep {
 public:
  // The weights start from `seed`.
  TrainingStep(const Verifier& verifier, const Recipe& recipe, const Backend& backend,
               Samples samples, const Batch& like, uint64_t seed,
               Feed::Residence residence = Feed::Residence::device_if_it_fits);

  // Uploads what changes from step to step.
  void prepare(const Batch& batch, int64_t step, double learning_rate);
  // Does not wait for the device.
  void run() { learner_.run(); }
  // Of the last run. Waits for the device.
  float loss() const { return learner_.loss(); }

  Parameters& parameters() { return learner_.parameters(); }
  const Optimizer& optimizer() const { return learner_.optimizer(); }
  Plan& plan() { return learner_.plan(); }

  // The graph before it was planned, for those who want its inner values.
  const Tensor& input() const { return feed_.batch(); }
  const Tensor& loss_graph() const { return learner_.loss_graph(); }

 private:
  Tensor siamese_loss(Layers& layers, const Verifier& verifier, const Recipe& recipe);

  Feed feed_;
  Tensor pairs_;
  Tensor reference_rows_;  // the two ends of each pair, for a head
  Tensor query_rows_;
  Learner learner_;
};

}  // namespace paraph
