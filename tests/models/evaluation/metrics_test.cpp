#include "models/evaluation/metrics.h"

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/device/random.h"

namespace paraph {
namespace {

using Distances = std::vector<float>;

std::vector<Decision> decisions_of(const Distances& genuine, const Distances& skilled,
                                   int writer = 0) {
  std::vector<Decision> decisions;
  decisions.reserve(genuine.size() + skilled.size());
  for (const float distance : skilled)
    decisions.push_back({writer, 0, 0, Label::skilled, distance});
  for (const float distance : genuine)
    decisions.push_back({writer, 0, 0, Label::genuine, distance});
  return decisions;
}

void expect_separation(const Distances& genuine, const Distances& skilled, Separation expected) {
  const Separation found = separation(decisions_of(genuine, skilled), Label::skilled).value();
  EXPECT_NEAR(found.eer, expected.eer, 1e-12);
  EXPECT_NEAR(found.auc, expected.auc, 1e-12);
  EXPECT_EQ(found.best_threshold, expected.best_threshold);
}

TEST(Separation, MatchesValuesWorkedByHand) {
  expect_separation({1, 2}, {4, 5, 6}, {.eer = 0, .auc = 1, .best_threshold = 3});
  expect_separation({4, 5}, {1, 2}, {.eer = 1, .auc = 0, .best_threshold = 5});
  // FRR stays at 1/4 while FAR goes from 0 to 1/3.
  expect_separation({1, 2, 3, 6}, {4, 5, 7},
                    {.eer = 0.25, .auc = 10.0 / 12, .best_threshold = 3.5});
}

TEST(Separation, InterpolatesAcrossTies) {
  expect_separation({2, 2}, {2, 2, 2}, {.eer = 0.5, .auc = 0.5, .best_threshold = 2});
  // (FAR, FRR) goes from (0, 2/3) to (1/2, 0), and crosses FAR = FRR at 2/7.
  expect_separation({1, 2, 2}, {2, 3}, {.eer = 2.0 / 7, .auc = 5.0 / 6, .best_threshold = 2.5});
}

TEST(Separation, TakesTheStrictestOfEquallyGoodThresholds) {
  expect_separation({1, 3}, {2, 4}, {.eer = 0.5, .auc = 0.75, .best_threshold = 1.5});
}

TEST(Separation, SplitsAdjacentFloats) {
  const float odd = std::nextafter(1.0F, 2.0F);
  expect_separation({odd}, {std::nextafter(odd, 2.0F)},
                    {.eer = 0, .auc = 1, .best_threshold = odd});
}

TEST(Separation, NeedsBothKinds) {
  EXPECT_FALSE(separation({}, Label::skilled));
  EXPECT_FALSE(separation(decisions_of({}, {1}), Label::skilled));
  EXPECT_FALSE(separation(decisions_of({1}, {2}), Label::random));
}

TEST(Confusion, AcceptsAtTheThresholdAndCountsOneKindOfForgery) {
  std::vector<Decision> decisions = decisions_of({1, 2, 3, 6}, {2, 3, 4, 5, 7});
  decisions.push_back({0, 0, 0, Label::random, 0});
  const Confusion counts = confusion_at(decisions, Label::skilled, 3);
  EXPECT_EQ(counts.genuine_accepted, 3);
  EXPECT_EQ(counts.genuine_rejected, 1);
  EXPECT_EQ(counts.forged_accepted, 2);
  EXPECT_EQ(counts.forged_rejected, 3);
  EXPECT_DOUBLE_EQ(counts.far(), 0.4);
  EXPECT_DOUBLE_EQ(counts.frr(), 0.25);
  EXPECT_DOUBLE_EQ(counts.accuracy(), 0.675);
  EXPECT_DOUBLE_EQ(counts.precision(), 0.6);
  EXPECT_DOUBLE_EQ(counts.recall(), 0.75);
  EXPECT_DOUBLE_EQ(counts.specificity(), 0.6);
  EXPECT_DOUBLE_EQ(counts.f1(), 2.0 / 3);
  EXPECT_EQ(confusion_at(decisions, Label::random, 3).far(), 1);
  EXPECT_EQ(confusion_at(decisions, Label::skilled, 0).precision(), 0);
}

TEST(Metrics, RefuseDistancesThatAreNotFinite) {
  for (const float bad : {NAN, INFINITY}) {
    const std::vector<Decision> decisions = decisions_of({1, bad}, {2});
    EXPECT_THROW(separation(decisions, Label::skilled), std::runtime_error);
    EXPECT_THROW(confusion_at(decisions, Label::skilled, 1), std::runtime_error);
    EXPECT_THROW(eer_interval(decisions, Label::skilled, 1), std::runtime_error);
  }
}

TEST(EerInterval, ResamplesWritersAndNotDecisions) {
  // One writer in five is always wrong, so a resample's EER is Binomial(100, 0.2) / 100.
  Random random(1);
  std::vector<Decision> decisions;
  for (int writer = 0; writer < 100; ++writer) {
    for (int i = 0; i < 50; ++i) {
      const Distances low = {static_cast<float>(random.uniform(0, 1))};
      const Distances high = {static_cast<float>(random.uniform(2, 3))};
      const auto pair =
          writer % 5 == 0 ? decisions_of(high, low, writer) : decisions_of(low, high, writer);
      decisions.insert(decisions.end(), pair.begin(), pair.end());
    }
  }
  const Interval interval = eer_interval(decisions, Label::skilled, 7).value();
  EXPECT_NEAR(interval.low, 0.125, 0.011);
  EXPECT_NEAR(interval.high, 0.28, 0.011);
  EXPECT_EQ(eer_interval(decisions, Label::skilled, 7).value().low, interval.low);
}

TEST(EerInterval, IsAPointForEqualWritersAndNeedsTwo) {
  std::vector<Decision> decisions = decisions_of({1, 2, 2}, {2, 3}, 4);
  EXPECT_FALSE(eer_interval(decisions, Label::skilled, 1));
  for (const Decision& decision : decisions_of({1, 2, 2}, {2, 3}, 9)) decisions.push_back(decision);
  const Interval interval = eer_interval(decisions, Label::skilled, 1).value();
  EXPECT_NEAR(interval.low, 2.0 / 7, 1e-12);
  EXPECT_NEAR(interval.high, 2.0 / 7, 1e-12);
}

}  // namespace
}  // namespace paraph
