#include "models/evaluation/metrics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "kernels/device/random.h"

namespace paraph {
namespace {

constexpr int resamples = 1000;
constexpr size_t resampled_thresholds = 1024;

double ratio(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

struct Score {
  float distance = 0;
  int writer = 0;
  bool genuine = false;
};

std::vector<Score> sorted_scores(std::span<const Decision> decisions, Label forgeries) {
  std::vector<Score> scores;
  for (const Decision& decision : decisions) {
    check_distance(decision.distance);
    const bool genuine = decision.label == Label::genuine;
    if (genuine || decision.label == forgeries)
      scores.push_back({decision.distance, decision.writer, genuine});
  }
  std::sort(scores.begin(), scores.end(),
            [](const Score& a, const Score& b) { return a.distance < b.distance; });
  return scores;
}

// Whether a threshold can fall between this score and the next.
bool ends_tie(const std::vector<Score>& scores, size_t index) {
  return index + 1 == scores.size() || scores[index].distance < scores[index + 1].distance;
}

// A point of the ROC curve, in counts.
struct Accepted {
  int64_t genuine = 0;
  int64_t forged = 0;

  void add(const Score& score) { ++(score.genuine ? genuine : forged); }
  bool has_both() const { return genuine > 0 && forged > 0; }
};

// Where FAR = FRR on the lines that join the points 0 (nothing accepted) to `last` (everything).
// FAR - FRR only rises along them, so a bisection finds the place.
template <class PointAt>
double equal_error_rate(size_t last, PointAt point_at) {
  const Accepted all = point_at(last);
  const auto far = [&](Accepted point) { return ratio(point.forged, all.forged); };
  const auto excess = [&](Accepted point) {
    return far(point) - ratio(all.genuine - point.genuine, all.genuine);
  };
  size_t below = 0;
  size_t above = last;
  while (above - below > 1) {
    const size_t middle = std::midpoint(below, above);
    (excess(point_at(middle)) < 0 ? below : above) = middle;
  }
  const Accepted from = point_at(below);
  const Accepted to = point_at(above);
  return std::lerp(far(from), far(to), excess(from) / (excess(from) - excess(to)));
}

// From nothing accepted to everything, with equal distances taken together.
std::vector<Accepted> curve_of(const std::vector<Score>& scores) {
  std::vector<Accepted> curve(1);
  Accepted so_far;
  for (size_t i = 0; i < scores.size(); ++i) {
    so_far.add(scores[i]);
    if (ends_tie(scores, i)) curve.push_back(so_far);
  }
  return curve;
}

// Each writer's accepted decisions at evenly ranked thresholds, as [threshold][writer]. With these
// a resample costs a few sums over writers, however many decisions there are.
std::vector<std::vector<Accepted>> curves_by_writer(const std::vector<Score>& scores) {
  std::map<int, size_t> column_of;
  for (const Score& score : scores) column_of.try_emplace(score.writer);
  size_t writers = 0;
  for (auto& entry : column_of) entry.second = writers++;

  std::vector<Accepted> so_far(writers);
  std::vector<std::vector<Accepted>> curves = {so_far};
  const size_t spacing = scores.size() / resampled_thresholds + 1;
  for (size_t i = 0, next = spacing - 1; i < scores.size(); ++i) {
    so_far[column_of[scores[i].writer]].add(scores[i]);
    if (i >= next && ends_tie(scores, i)) {
      curves.push_back(so_far);
      next = std::min(i + spacing, scores.size() - 1);
    }
  }
  return curves;
}

}  // namespace

double Confusion::far() const { return ratio(forged_accepted, forged_accepted + forged_rejected); }
double Confusion::frr() const {
  return ratio(genuine_rejected, genuine_accepted + genuine_rejected);
}
double Confusion::accuracy() const { return 1 - (far() + frr()) / 2; }
double Confusion::precision() const {
  return ratio(genuine_accepted, genuine_accepted + forged_accepted);
}
double Confusion::recall() const {
  return ratio(genuine_accepted, genuine_accepted + genuine_rejected);
}
double Confusion::specificity() const {
  return ratio(forged_rejected, forged_accepted + forged_rejected);
}
double Confusion::f1() const {
  return ratio(2 * genuine_accepted, 2 * genuine_accepted + forged_accepted + genuine_rejected);
}

Confusion confusion_at(std::span<const Decision> decisions, Label forgeries, float threshold) {
  Confusion counts;
  for (const Decision& decision : decisions) {
    check_distance(decision.distance);
    const bool accepted = decision.distance <= threshold;
    if (decision.label == Label::genuine) {
      ++(accepted ? counts.genuine_accepted : counts.genuine_rejected);
    } else if (decision.label == forgeries) {
      ++(accepted ? counts.forged_accepted : counts.forged_rejected);
    }
  }
  return counts;
}

std::optional<Separation> separation(std::span<const Decision> decisions, Label forgeries) {
  const std::vector<Score> scores = sorted_scores(decisions, forgeries);
  const std::vector<Accepted> curve = curve_of(scores);
  const Accepted all = curve.back();
  if (!all.has_both()) return std::nullopt;

  int64_t twice_area = 0;
  for (size_t i = 1; i < curve.size(); ++i) {
    twice_area +=
        (curve[i].forged - curve[i - 1].forged) * (curve[i].genuine + curve[i - 1].genuine);
  }
  // TPR - FPR in whole numbers, so that equal ones are equal and the strictest of them is taken.
  const auto gain = [&](Accepted point) {
    return point.genuine * all.forged - point.forged * all.genuine;
  };
  const Accepted best = *std::max_element(
      curve.begin() + 1, curve.end(), [&](Accepted a, Accepted b) { return gain(a) < gain(b); });
  const size_t accepted = best.genuine + best.forged;
  const float inside = scores[accepted - 1].distance;
  const float outside = scores[std::min(accepted, scores.size() - 1)].distance;
  const float midway = std::midpoint(inside, outside);
  return Separation{
      .eer = equal_error_rate(curve.size() - 1, [&](size_t i) { return curve[i]; }),
      .auc = ratio(twice_area, 2 * all.genuine * all.forged),
      .best_threshold = midway < outside ? midway : inside,  // Adjacent floats have no midway.
  };
}

std::vector<RocPoint> roc_curve(std::span<const Decision> decisions, Label forgeries) {
  const std::vector<Score> scores = sorted_scores(decisions, forgeries);
  const std::vector<Accepted> curve = curve_of(scores);
  const Accepted all = curve.back();
  std::vector<RocPoint> points;
  if (!all.has_both()) return points;
  for (const Accepted point : std::span(curve).subspan(1)) {
    points.push_back({scores[point.genuine + point.forged - 1].distance,
                      ratio(point.forged, all.forged), ratio(point.genuine, all.genuine)});
  }
  return points;
}

std::optional<Interval> eer_interval(std::span<const Decision> decisions, Label forgeries,
                                     uint64_t seed) {
  const auto curves = curves_by_writer(sorted_scores(decisions, forgeries));
  const std::vector<Accepted>& totals = curves.back();
  if (std::count_if(totals.begin(), totals.end(), [](Accepted all) { return all.has_both(); }) <
      2) {
    return std::nullopt;
  }
  const int writers = static_cast<int>(totals.size());
  std::vector<int> times_drawn;
  const auto point_at = [&](size_t threshold) {
    Accepted sum;
    for (int writer = 0; writer < writers; ++writer) {
      sum.genuine += times_drawn[writer] * curves[threshold][writer].genuine;
      sum.forged += times_drawn[writer] * curves[threshold][writer].forged;
    }
    return sum;
  };
  Random random(seed);
  std::vector<double> rates;
  while (rates.size() < resamples) {
    times_drawn.assign(writers, 0);
    for (int draw = 0; draw < writers; ++draw) ++times_drawn[random.below(writers)];
    if (point_at(curves.size() - 1).has_both())
      rates.push_back(equal_error_rate(curves.size() - 1, point_at));
  }
  std::sort(rates.begin(), rates.end());
  constexpr int tail = resamples / 40;
  return Interval{rates[tail], rates[resamples - 1 - tail]};
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace paraph
