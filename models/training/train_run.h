// From a corpus on disk to a run's folder.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "models/training/trainer.h"

namespace paraph {

struct TrainRequest {
  enum class IfPresent { refuse, resume, overwrite };

  std::vector<std::filesystem::path> data;
  std::filesystem::path out;
  const Network* network;
  Recipe recipe;
  int features = 0;  // for pen traces, if not the network's own number
  std::variant<Shares, Fold> division;
  int training_writers = 0;  // if not all
  uint64_t split_seed = 0;
  uint64_t seed = 0;
  IfPresent if_present = IfPresent::refuse;
  std::filesystem::path init;  // if not empty, the weights to start from
};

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
