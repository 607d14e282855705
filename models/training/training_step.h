#pragma once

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
  void run() { plan_.run(); }
  // Of the last run. Waits for the device.
  float loss() const { return plan_.read(0).at(0); }

  Parameters& parameters() { return parameters_; }
  const Optimizer& optimizer() const { return optimizer_; }
  Plan& plan() { return plan_; }

  // The graph before it was planned, for those who want its inner values.
  const Tensor& input() const { return feed_.batch(); }
  const Tensor& loss_graph() const { return loss_; }

 private:
  Tensor siamese_loss(const Verifier& verifier, const Recipe& recipe);

  uint64_t seed_;
  Parameters parameters_;
  Feed feed_;
  Tensor pairs_;
  Tensor reference_rows_;  // the two ends of each pair, for a head
  Tensor query_rows_;
  Tensor counter_;
  Tensor loss_;
  Optimizer optimizer_;
  Plan plan_;
};

}  // namespace paraph
