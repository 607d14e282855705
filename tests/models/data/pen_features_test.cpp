#include "models/data/pen_features.h"

#include <numbers>

#include "kernels/device/random.h"
#include "tests/models/data/pen_scribble.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using testing::Each;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

template <class Change>
PenTrace changed(PenTrace trace, Change change) {
  for (int index = 0; index < std::ssize(trace); ++index) change(trace[index], index);
  return trace;
}

PenTrace without_hover(PenTrace trace) {
  std::erase_if(trace, [](const PenPoint& point) { return point.pressure == 0; });
  return trace;
}

PenTrace untimed(const PenTrace& trace) {
  return changed(trace, [](PenPoint& point, int) { point.time = 0; });
}

std::vector<float> features(const PenTrace& trace) { return pen_features(trace, 100); }

auto near_original(float tolerance) {
  return Pointwise(FloatNear(tolerance), features(pen_scribble()));
}

TEST(PenFeatures, TheSmallSetBeginsTheLarge) {
  std::vector<float> large = features(pen_scribble());
  EXPECT_EQ(large.size(), 100);
  large.resize(47);
  EXPECT_EQ(pen_features(pen_scribble(), 47), large);
  EXPECT_THAT(refusal([] { pen_features(pen_scribble(), 48); }), HasSubstr("47 or 100"));
  EXPECT_THAT(features(pen_scribble(200, 1)), testing::Not(near_original(0.25)));
}

TEST(PenFeatures, HaveTheValuesOfCirclesAndOfALift) {
  constexpr double turn = 2 * std::numbers::pi;
  PenTrace circles;
  for (int index = 0; index <= 800; ++index) {
    const double time = index / 200.0;
    circles.push_back({7 * std::cos(turn * time), 7 * std::sin(turn * time), time});
  }
  const std::vector<float> values = features(circles);
  const auto number = [&](int feature) { return values[feature - 1]; };
  EXPECT_NEAR(std::exp(number(1)), 4, 0.02);
  EXPECT_NEAR(std::exp(number(3)), turn, 0.05);
  EXPECT_NEAR(std::exp(number(4)), turn * turn, 0.5);
  for (int direction = 33; direction <= 40; ++direction)
    EXPECT_NEAR(number(direction), std::sqrt(0.125), 0.01);
  EXPECT_NEAR(number(41), 0, 0.01);
  EXPECT_NEAR(std::exp(number(42)), 4 * turn, 0.2);
  EXPECT_NEAR(number(44), 1, 0.01);
  for (int quadrant = 76; quadrant <= 79; ++quadrant) EXPECT_NEAR(number(quadrant), 0.25, 0.01);
  EXPECT_NEAR(std::expm1(number(85)), 4 * turn, 0.5);
  EXPECT_NEAR(number(86), 1, 0.01);

  const std::vector<float> lifted = features(pen_scribble());
  EXPECT_NEAR(std::exp(lifted[5]), 2, 1e-5);
  EXPECT_NEAR(lifted[6], 2.7 / 3, 1e-5);
  EXPECT_NEAR(lifted[7], 1.5 / 2.7, 1e-5);
}

TEST(PenFeatures, IgnoreUnitsAndOrigins) {
  for (const double ticks : {1e3, 1e6, 1e9}) {
    const PenTrace trace = changed(pen_scribble(), [&](PenPoint& point, int) {
      point = {100 * point.x + 5000, 100 * point.y - 70, (point.time + 31275) * ticks,
               1023 * point.pressure};
    });
    EXPECT_THAT(features(trace), near_original(1e-4));
  }
}

TEST(PenFeatures, IgnoreTheSamplingRate) {
  EXPECT_THAT(features(pen_scribble(1000)), near_original(0.03));
  EXPECT_THAT(features(pen_scribble(100)), near_original(0.03));
  EXPECT_THAT(features(pen_scribble(60)), near_original(0.1));
}

TEST(PenFeatures, NeedNeitherAClockNorPointsInTheAir) {
  EXPECT_THAT(features(without_hover(pen_scribble())), near_original(1e-4));
  EXPECT_THAT(features(untimed(pen_scribble())), near_original(1e-4));
  EXPECT_NEAR(std::exp(features(untimed(without_hover(pen_scribble())))[5]), 2, 1e-5);
}

TEST(PenFeatures, AnUnknownRateChangesLittleButThePace) {
  const std::vector<float> original = features(pen_scribble());
  const std::vector<float> halved = features(untimed(pen_scribble(100)));
  EXPECT_NEAR(original[0] - halved[0], std::numbers::ln2, 0.01);
  for (int index = 5; index < 47; ++index)
    EXPECT_NEAR(halved[index], original[index], 0.2) << index + 1;
}

TEST(PenFeatures, MendFaultyClocks) {
  const auto with_times = [](auto time_of) {
    return features(changed(pen_scribble(), [&](PenPoint& point, int index) {
      point.time = time_of(point.time, index);
    }));
  };
  EXPECT_THAT(with_times([](double time, int) { return std::floor(time * 64) / 64; }),
              near_original(0.05));
  EXPECT_THAT(with_times([](double time, int index) { return index < 99 ? time : time - 0.009; }),
              near_original(0.05));
  EXPECT_THAT(with_times([](double time, int index) { return index == 99 ? 1e6 : time; }),
              near_original(0.01));
  EXPECT_THAT(with_times([](double time, int index) { return index < 99 ? time + 1e6 : time; }),
              near_original(0.05));
}

TEST(PenFeatures, AreModerateForPlainOrWildTraces) {
  Random random(1);
  const PenTrace traces[] = {
      changed(pen_scribble(), [](PenPoint& point, int) { point.pressure = 512; }),
      changed(pen_scribble(), [](PenPoint& point, int) { point.pressure = 0; }),
      changed(pen_scribble(), [](PenPoint& point, int) { point.time = -point.time; }),
      changed(pen_scribble(),
              [](PenPoint& point, int index) {
                point = {1.0 * index, 3};
              }),
      changed(pen_scribble(), [](PenPoint& point, int index) { point.x = index == 9 ? 1e30 : 0; }),
      changed(pen_scribble(), [&](PenPoint& point, int) { point.pressure = random.chance(0.2); }),
      changed(pen_scribble(), [&](PenPoint& point, int) { point.time += random.normal(0, 0.02); }),
  };
  for (const PenTrace& trace : traces) EXPECT_THAT(features(trace), Each(FloatNear(0, 50)));
}

TEST(PenFeatures, RefuseWhatCannotBeJudged) {
  const auto message = [](PenTrace trace, size_t points) {
    trace.resize(points);
    return refusal([&] { features(trace); });
  };
  EXPECT_THAT(message({}, 0), HasSubstr("too short"));
  EXPECT_THAT(message(pen_scribble(50), 9), HasSubstr("9 points"));
  EXPECT_THAT(message(pen_scribble(), 15), HasSubstr("down for 0.070 s"));
  EXPECT_THAT(message({}, 300), HasSubstr("does not move"));
  EXPECT_THAT(message({}, 130'000), HasSubstr("10 minutes"));
}

}  // namespace
}  // namespace paraph
