#pragma once

#include "models/training/training_step.h"

namespace paraph {

// The step that a PyTorch twin runs, for timing and comparing: dense random images in disjoint
// pairs, alternately genuine and forged; the paper's loss; Adam at 1e-3.
class RandomStep {
 public:
  // `images` is even.
  RandomStep(const Network& network, const Backend& backend, int images,
             ImageFeed::Residence residence = ImageFeed::Residence::device_if_it_fits);

  // Sets up the next step, as a trainer does. `plan().run()` then runs it.
  void prepare();

  const Batch& batch() const { return batch_; }
  TrainingStep& step() { return step_; }
  Plan& plan() { return step_.plan(); }

 private:
  std::vector<uint8_t> pixels_;
  Batch batch_;
  TrainingStep step_;
  int64_t steps_done_ = 0;
};

}  // namespace paraph
