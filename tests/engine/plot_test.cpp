#include <gmock/gmock.h>

#include "engine/plot/chart.h"
#include "engine/plot/svg.h"

namespace paraph {
namespace {

using testing::ElementsAre;

std::vector<std::string> labels_of(const Axis& axis) {
  std::vector<std::string> labels;
  labels.reserve(axis.ticks.size());
  for (const Axis::Tick& tick : axis.ticks) labels.push_back(tick.label);
  return labels;
}

TEST(Plot, AxesEndOnRoundNumbers) {
  EXPECT_THAT(labels_of(Axis::linear("", 0, 0.3, Axis::as_percent)),
              ElementsAre("0%", "5%", "10%", "15%", "20%", "25%", "30%"));
  EXPECT_THAT(labels_of(Axis::linear("", 130, 910)),
              ElementsAre("0", "200", "400", "600", "800", "1000"));
  EXPECT_THAT(labels_of(Axis::logarithmic("", 0.3, 70)), ElementsAre("0.1", "1", "10", "100"));
}

TEST(Plot, AnAxisOverOneValueHasALength) {
  for (const double value : {0.0, 0.5, 1e6}) {
    const Axis axis = Axis::linear("", value, value);
    EXPECT_LT(axis.low, axis.high);
    EXPECT_NE(axis.ticks.at(0).label, axis.ticks.at(1).label);
  }
}

TEST(Plot, NormalDeviatesAreEvenlySpread) {
  // The normal distribution at -2, -1 and 0.
  const Axis axis = Axis::normal_deviates("");
  EXPECT_NEAR(axis.share(0.158655), (axis.share(0.022750) + axis.share(0.5)) / 2, 1e-4);
  EXPECT_EQ(axis.share(0), 0);
  EXPECT_EQ(axis.share(1), 1);
}

TEST(Plot, TextStaysText) {
  EXPECT_EQ(escaped("<a b='é'>\"&\n"), "&#60;a b=&#39;é&#39;&#62;&#34;&#38;&#9226;");
}

}  // namespace
}  // namespace paraph
