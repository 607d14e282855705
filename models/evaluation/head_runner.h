#pragma once

#include <utility>
#include <vector>

#include "models/evaluation/encoder.h"

namespace paraph {

// A reference's row and a query's.
using RowPair = std::pair<int32_t, int32_t>;

// Runs a pairwise head on encodings that were made beforehand. Returns, for each pair, the mean of
// the head's probabilities that it is forged, or for Head::match the score of the match.
std::vector<float> run_head(const Verifier& verifier, Parameters& parameters,
                            const PlanOptions& options, const std::vector<Encoding>& encodings,
                            const std::vector<RowPair>& pairs, const Progress& progress);

}  // namespace paraph
