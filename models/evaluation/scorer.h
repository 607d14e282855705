#pragma once

#include <map>
#include <vector>

#include "models/evaluation/head_runner.h"
#include "models/evaluation/protocol.h"

namespace paraph {

// What is done to each query after preprocessing, to see how well a verifier stands it.
enum class QueryChange { none, rotate, flip, zoom };

// Gives a trial its distances: between embeddings, or from the verifier's head.
class Scorer {
 public:
  // `parameters` and `samples` must outlive it. Trials may name those in `used`.
  Scorer(const Verifier& verifier, Parameters& parameters, const PlanOptions& options,
         Samples samples, const std::vector<int>& used, QueryChange change = QueryChange::none);

  // Call whenever the weights have changed.
  void encode(const Progress& progress = {});
  void fill(Trial& trial, const Progress& progress = {});
  // How far the encodings stray from the first one, as a share of their largest value.
  float spread() const;

 private:
  // `distance` takes a RowPair.
  template <class Distance>
  float spread_factor(const std::vector<int>& references, const Distance& distance) const;
  template <class Distance>
  void fill_with(Trial& trial, const Distance& distance) const;
  void run_head_on_new_pairs(Trial& trial, const Progress& progress);

  Verifier verifier_;
  Parameters& parameters_;
  PlanOptions options_;
  std::vector<int> row_of_;  // by sample
  int query_offset_;         // changed queries have rows of their own
  Encoder encoder_;
  std::vector<Encoding> encodings_;
  std::map<RowPair, float> head_scores_;
};

}  // namespace paraph
