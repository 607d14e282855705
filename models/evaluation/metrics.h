#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/evaluation/protocol.h"

namespace paraph {

// Genuine is the positive class, and a query is accepted when its distance <= the threshold.
// A rate whose denominator is zero is 0.
struct Confusion {
  int64_t genuine_accepted = 0;
  int64_t genuine_rejected = 0;
  int64_t forged_accepted = 0;
  int64_t forged_rejected = 0;

  double far() const;
  double frr() const;
  double accuracy() const;  // Balanced: 1 - (FAR + FRR) / 2.
  double precision() const;
  double recall() const;
  double specificity() const;
  double f1() const;
};

// How well distance tells genuine queries from forgeries, over all thresholds.
struct Separation {
  double eer = 0;            // Interpolated between neighbouring thresholds.
  double auc = 0;            // A tie counts half.
  float best_threshold = 0;  // At the largest TPR - FPR, midway between neighbouring distances.
};

struct Interval {
  double low = 0;
  double high = 0;
};

// Each of these compares the genuine decisions with one kind of forgery, Label::skilled or
// Label::random. A distance that is not finite throws.

Confusion confusion_at(std::span<const Decision> decisions, Label forgeries, float threshold);

// Empty unless there are both genuine decisions and such forgeries.
std::optional<Separation> separation(std::span<const Decision> decisions, Label forgeries);

// The rates when distances up to `threshold` are accepted.
struct RocPoint {
  float threshold;
  double far;
  double true_accept_rate;
};

// One point for each different distance, rising. Empty where `separation` is.
std::vector<RocPoint> roc_curve(std::span<const Decision> decisions, Label forgeries);

// A 95% interval of the EER, from resampling writers. Empty unless two writers have both kinds.
std::optional<Interval> eer_interval(std::span<const Decision> decisions, Label forgeries,
                                     uint64_t seed);

// A rate as results show it: "12.5%".
std::string percent(double share);

}  // namespace paraph
