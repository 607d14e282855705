// A stored run against writers that it has never seen.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "models/evaluation/metrics.h"
#include "models/nets/backend.h"
#include "models/run/model.h"

namespace paraph {

struct Scores {
  Separation separation;
  Confusion at_threshold;
};

struct Evaluation {
  Corpus corpus;
  Trial trial;
  WriterNames writers;   // `test` holds those that were scored
  int writers_seen = 0;  // in the data, but left out because the run trained or validated on them
  float threshold = 0;
  // Each is empty if the writers offer no such forgeries.
  std::optional<Scores> skilled;
  std::optional<Scores> random;
  std::optional<Interval> eer_interval;
  // What many papers report. The test writers chose this threshold, so it flatters.
  std::optional<double> accuracy_at_best_test_threshold;
};

// With no `data`, scores the run's own test writers. Otherwise every writer of `data` of whom the
// run has seen no signature.
Evaluation evaluate(const std::filesystem::path& run,
                    const std::vector<std::filesystem::path>& data, const Protocol& protocol,
                    const Backend& backend, const Progress& progress = {});

}  // namespace paraph
