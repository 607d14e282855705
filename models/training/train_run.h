// From a corpus on disk to a run's folder.
#pragma once

#include <functional>
#include <vector>

#include "models/training/train_request.h"
#include "models/training/trainer.h"

namespace paraph {

// Each may be empty.
struct TrainObserver {
  Progress progress;
  std::function<void(const std::string&)> note;
  // All input has been accepted.
  std::function<void()> started;
  std::function<void(const Validation&)> validated;
  // Asked after each step. If it says yes, the run is saved for resuming.
  std::function<bool()> should_stop;
};

struct TrainResult {
  enum class End {
    finished,
    saved,    // stopped, and can be resumed
    dropped,  // stopped before it had a model, so the one that it was to overwrite stays
  };

  End end;
  std::vector<Validation> history;
  // If this call finished the run: the data, and what its model decided on the validation writers.
  Corpus corpus;
  Trial validation;
};

// Bad input is an InputError, thrown before anything in the folder has changed.
TrainResult train_run(const TrainRequest& request, const Backend& backend,
                      const TrainObserver& observer);

}  // namespace paraph
