#pragma once

#include "models/training/training_step.h"

namespace paraph {

// The images of a pair or a triplet, whichever the paper trains on.
int group_size(const Network& network);

// The step that a PyTorch twin runs, for timing and comparing: dense random samples in disjoint
// pairs, alternately genuine and forged, or in disjoint triplets; the paper's loss; Adam at 1e-3.
class RandomStep {
 public:
  // `images` must make whole pairs or triplets. With a corpus, its first samples stand in.
  RandomStep(const Network& network, const Backend& backend, int images,
             Feed::Residence residence = Feed::Residence::device_if_it_fits,
             const Corpus* corpus = nullptr);

  // Sets up the next step, as a trainer does. `plan().run()` then runs it.
  void prepare();

  const Verifier& verifier() const { return verifier_; }
  Samples samples() const { return Samples::of(corpus_); }
  const Batch& batch() const { return batch_; }
  TrainingStep& step() { return step_; }
  Plan& plan() { return step_.plan(); }

 private:
  Verifier verifier_;
  Corpus corpus_;
  Batch batch_;
  TrainingStep step_;
  int64_t steps_done_ = 0;
};

// Encodes the same samples, with weights as they are before training.
class RandomInference {
 public:
  RandomInference(const Network& network, const Backend& backend, int images,
                  const Corpus* corpus = nullptr);

  void prepare() { feed_.select(selection_); }

  Samples samples() const { return Samples::of(corpus_); }
  Parameters& parameters() { return parameters_; }
  Plan& plan() { return plan_; }

 private:
  Verifier verifier_;
  Corpus corpus_;
  Selection selection_;
  Parameters parameters_;
  Feed feed_;
  Layers layers_;
  Plan plan_;
};

}  // namespace paraph
