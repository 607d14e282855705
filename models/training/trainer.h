#pragma once

#include <optional>

#include "engine/safetensors.h"
#include "models/data/split.h"
#include "models/evaluation/scorer.h"
#include "models/run/model.h"
#include "models/training/training_step.h"

namespace paraph {

// A row of metrics.csv.
struct Validation {
  int64_t step;
  int64_t images;
  double seconds;
  double learning_rate;
  double loss;  // the mean of the steps sampled since the last row
  double eer;   // on the validation writers: one reference
};

// Training diverged or collapsed. The trainer's best model is still good.
class TrainingFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The one trainer. It never looks at the test writers.
class Trainer {
 public:
  // The network, recipe and corpus must outlive it, and so must any model to start from.
  Trainer(const Network& network, const Recipe& recipe, const Backend& backend,
          const Corpus& corpus, const Split& split, uint64_t seed, const Model* initial = nullptr);

  // From 0 to 1.
  double progress() const;
  bool is_finished() const { return state_.validated_at >= 1; }

  // Runs one step, and returns the validation if one fell due. Throws if training has diverged or
  // collapsed.
  std::optional<Validation> advance();

  const std::vector<Validation>& history() const { return state_.history; }
  // Skilled, unless the validation writers have none.
  Label forgeries() const { return forgeries_; }
  int64_t steps_done() const { return state_.step; }
  // The weights that validated best, and their thresholds. Needs a validation to have run.
  Model best_model() const;
  // Their decisions on the validation writers, with one reference. Only for a finished run.
  Trial best_trial();

  // All that `restore` needs to go on as if nothing had happened.
  Safetensors checkpoint();
  void restore(const Safetensors& checkpoint);

  struct State {
    int64_t step = 0;
    double seconds = 0;
    double validated_at = 0;  // the progress at the last validation
    double loss_sum = 0;
    int losses = 0;
    double learning_rate = 0;
    int validations_without_gain = 0;
    int stalls = 0;
    double best_eer = 2;
    std::map<int, float> thresholds;  // of the best weights
    std::vector<Validation> history;
  };

 private:
  double progress_at(double steps) const;
  void train_one_step();
  void poll();
  Validation validate();
  Trial validation_trial(int references);
  void expect_no_collapse(const Trial& trial) const;
  [[noreturn]] void fail(std::string_view symptom) const;

  const Recipe& recipe_;
  const Model* initial_;
  Verifier verifier_;
  const Corpus& corpus_;
  Split split_;
  Label forgeries_;
  std::unique_ptr<Sampler> sampler_;
  int64_t total_steps_;  // unless the budget is in minutes
  TrainingStep step_;
  Scorer validator_;
  Parameters best_;
  std::optional<Trial> best_trial_;  // not in a checkpoint
  State state_;
};

}  // namespace paraph
