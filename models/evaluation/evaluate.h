// A stored run against writers that it has never seen.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "models/evaluation/metrics.h"
#include "models/evaluation/scorer.h"
#include "models/run/model.h"

namespace paraph {

// Genuine queries against one kind of forgery.
struct Scores {
  Separation separation;
  std::optional<Interval> eer_interval;
  Confusion at_threshold;
  // What many papers report. The test writers chose this threshold, so it flatters.
  double accuracy_at_best_test_threshold = 0;
};

// Empty if the trial has no such forgeries.
std::optional<Scores> scores_against(Label forgeries, const Trial& trial, float threshold);

struct EvaluationRequest {
  std::filesystem::path run;
  // With none, the run's own test writers. Otherwise every writer of whom it has seen no signature.
  std::vector<std::filesystem::path> data;
  Protocol protocol;
  QueryChange query_change = QueryChange::none;
};

struct Evaluation {
  Corpus corpus;
  Trial trial;
  WriterNames writers;   // `test` holds those that were scored
  int writers_seen = 0;  // in the data, but left out because the run trained or validated on them
  float threshold = 0;
  std::vector<std::string> caveats;
  // Each is empty if the writers offer no such forgeries.
  std::optional<Scores> skilled;
  std::optional<Scores> random;
  Confusion genuine_only;
};

Evaluation evaluate(const EvaluationRequest& request, const Backend& backend,
                    const Progress& progress = {});

}  // namespace paraph
