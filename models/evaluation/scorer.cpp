#include "models/evaluation/scorer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/errors.h"

namespace paraph {
namespace {

// As in tssn's paper: a quarter turn, a mirroring from left to right, or a zoom by 0.3.
Point source_of(Point point, QueryChange change, Point centre) {
  const float y = point.y - centre.y;
  const float x = point.x - centre.x;
  switch (change) {
    case QueryChange::rotate:  // and stretched to the frame again, as preprocessing would
      return {centre.y + x * centre.y / centre.x, centre.x - y * centre.x / centre.y};
    case QueryChange::flip:
      return {point.y, centre.x - x};
    default:
      return {centre.y + y / 1.3F, centre.x + x / 1.3F};
  }
}

std::vector<Placement> placements_for(const Verifier& verifier, const std::vector<int>& samples,
                                      QueryChange change) {
  std::vector<Placement> placements;
  placements.reserve(2 * samples.size());
  for (const int sample : samples)
    placements.push_back(unwarped(sample, verifier.height(), verifier.width));
  if (change == QueryChange::none) return placements;
  if (!takes_scans(verifier.preprocessing))
    throw InputError("only scans can be rotated, flipped or zoomed");
  const Point centre{(verifier.height() - 1) / 2.0F, (verifier.width - 1) / 2.0F};
  for (size_t index = 0; index < samples.size(); ++index) {
    for (auto& row : placements.emplace_back(placements[index]).mesh) {
      for (Point& node : row) node = source_of(node, change, centre);
    }
  }
  return placements;
}

}  // namespace

Scorer::Scorer(const Verifier& verifier, Parameters& parameters, const PlanOptions& options,
               Samples samples, const std::vector<int>& used, QueryChange change)
    : verifier_(verifier),
      parameters_(parameters),
      options_(options),
      row_of_(std::ranges::max(used) + 1),
      query_offset_(change == QueryChange::none ? 0 : static_cast<int>(used.size())),
      encoder_(verifier, parameters, options, samples, placements_for(verifier, used, change)) {
  for (int row = 0; row < std::ssize(used); ++row) row_of_[used[row]] = row;
}

void Scorer::encode(const Progress& progress) {
  encodings_.clear();  // or the old ones would be held beside the new
  encodings_ = encoder_.encode(progress);
  head_scores_.clear();
}

float Scorer::spread() const {
  float difference = 0;
  float largest = std::numeric_limits<float>::min();
  for (const Encoding& encoding : encodings_) {
    const std::span<const float> first = encoding.row(0);
    for (int sample = 0; sample < encoding.shape[0]; ++sample) {
      const std::span<const float> row = encoding.row(sample);
      for (size_t index = 0; index < row.size(); ++index) {
        difference = std::max(difference, std::abs(row[index] - first[index]));
        largest = std::max(largest, std::abs(row[index]));
      }
    }
  }
  return difference / largest;
}

// A writer whose references differ much is allowed more. A few references say little, so the usual
// spread counts as one more of them, which also keeps near copies from making the factor huge.
template <class Distance>
float Scorer::spread_factor(const std::vector<int>& references, const Distance& distance) const {
  const double usual = verifier_.network->usual_spread;
  const int count = static_cast<int>(references.size());
  if (usual == 0) return 1;
  double sum = usual;
  for (int first = 0; first < count; ++first) {
    for (int second = 0; second < first; ++second) {
      sum += 2.0 / count * distance({row_of_[references[first]], row_of_[references[second]]});
    }
  }
  return static_cast<float>(std::sqrt(usual * count / sum));
}

template <class Distance>
void Scorer::fill_with(Trial& trial, const Distance& distance) const {
  fill_distances(trial, [&](int reference, int query) {
    return distance({row_of_.at(reference), row_of_.at(query) + query_offset_});
  });
  std::vector<float> factors;
  factors.reserve(trial.reference_sets.size());
  for (const std::vector<int>& references : trial.reference_sets) {
    factors.push_back(spread_factor(references, distance));
  }
  for (Decision& decision : trial.decisions) decision.distance *= factors[decision.reference_set];
}

// A dry run of the trial lists its pairs, so that the head can take them in batches.
void Scorer::run_head_on_new_pairs(Trial& trial, const Progress& progress) {
  std::vector<RowPair> pairs;
  fill_with(trial, [&](RowPair rows) {
    if (head_scores_.try_emplace(rows).second) pairs.push_back(rows);
    return 0.0F;
  });
  const std::vector<float> scores =
      run_head(verifier_, parameters_, options_, encodings_, pairs, progress);
  for (size_t index = 0; index < pairs.size(); ++index) head_scores_[pairs[index]] = scores[index];
}

void Scorer::fill(Trial& trial, const Progress& progress) {
  if (verifier_.head != Head::none) run_head_on_new_pairs(trial, progress);
  fill_with(trial, [&](RowPair rows) {
    if (verifier_.head != Head::none) return head_scores_.at(rows);
    const auto first = encodings_[0].row(rows.first);
    const auto second = encodings_[0].row(rows.second);
    return distance_from_powers(
        verifier_.metric,
        sum_of_powers<float>(verifier_.metric, first.data(), second.data(), std::ssize(first)));
  });
}

}  // namespace paraph
