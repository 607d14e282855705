#include "models/data/time_functions.h"

#include <numbers>

#include "tests/models/data/pen_scribble.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using Functions = std::vector<float>;

constexpr int steps = 256;
constexpr double turn = 2 * std::numbers::pi;

Functions functions(const PenTrace& trace) { return time_functions(trace, steps); }

// The root mean square.
double difference(const Functions& first, const Functions& second) {
  double squares = 0;
  for (size_t at = 0; at < first.size(); ++at) squares += std::pow(first[at] - second[at], 2);
  return std::sqrt(squares / steps / time_function_count);
}

template <class Change>
double difference_after(Change change, double rate = 200) {
  PenTrace trace = pen_scribble(rate);
  for (int index = 0; index < std::ssize(trace); ++index) change(trace[index], index);
  return difference(functions(pen_scribble()), functions(trace));
}

PenTrace circles(double seconds, double turns_a_second) {
  PenTrace trace;
  for (int index = 0; index < 200 * seconds; ++index) {
    const double angle = turn * turns_a_second * index / 200;
    trace.push_back({7 * std::cos(angle), 7 * std::sin(angle), index / 200.0});
  }
  return trace;
}

TEST(TimeFunctions, HaveTheValuesOfCircles) {
  const Functions values = functions(circles(4, 1));
  ASSERT_EQ(values.size(), steps * time_function_count);
  const auto step = std::span(values).subspan(128 * time_function_count, time_function_count);
  // Just past angle 0, and the speed in the headings is softened by a twentieth.
  const double cosine = std::cos(turn * 0.0053);
  const double sine = std::sin(turn * 0.0053);
  const double heading = 1.5 / 1.05;
  const std::vector<double> expected{cosine,
                                     sine,
                                     0,
                                     0,
                                     2 * std::log(4.0 / 3),
                                     1.01,
                                     -std::sqrt(2) * sine,
                                     std::sqrt(2) * cosine,
                                     0.4,
                                     std::log(1.05 * turn / 5),
                                     -heading * sine,
                                     heading * cosine,
                                     0,
                                     0,
                                     heading,
                                     turn / 15 / 1.05 / 1.05};
  EXPECT_THAT(std::vector<double>(step.begin(), step.end()),
              testing::Pointwise(testing::DoubleNear(0.02), expected));
}

TEST(TimeFunctions, DoNotDependOnUnitsOrOrigins) {
  const auto on_another_tablet = [](PenPoint& point, int) {
    point = {310 * point.x - 4e4, 310 * point.y + 9e3, 1000 * point.time + 7e7,
             900 * point.pressure};
  };
  EXPECT_LT(difference_after(on_another_tablet), 1e-4);
}

TEST(TimeFunctions, HardlyDependOnTheRateOrOnAFaultyClock) {
  EXPECT_GT(difference(functions(pen_scribble()), functions(pen_scribble(200, 1))), 0.5);
  for (const double rate : {60, 100, 1000}) {
    EXPECT_LT(difference_after([](PenPoint&, int) {}, rate), 0.15) << rate;
  }
  const auto repeats_and_steps_back = [](PenPoint& point, int index) {
    if (index % 50 == 20) point.time -= 0.005;
    if (index == 400) point.time -= 0.5;
  };
  EXPECT_LT(difference_after(repeats_and_steps_back), 0.15);
}

// With fewer, a few more and far more points than steps, resampling must leave no ripple.
TEST(TimeFunctions, KeepTheTimeAndASteadySpeedAtAnyDuration) {
  constexpr int log_speed = 9;
  for (const double seconds : {0.75, 1.5, 2.25, 35.0}) {
    const Functions values = functions(circles(seconds, 2 / seconds));
    EXPECT_NEAR(path_behind(values).seconds, seconds, 1e-3);
    const float middle = values[steps / 2 * time_function_count + log_speed];
    EXPECT_NEAR(middle, std::log(1.05 * 2 / seconds * turn / 5), 0.02) << seconds;
    for (int step = steps / 4; step < 3 * steps / 4; ++step) {
      ASSERT_NEAR(values[step * time_function_count + log_speed], middle, 0.005) << seconds;
    }
  }
}

TEST(TimeFunctions, AreFiniteForAStraightLineAndAFarDot) {
  PenTrace trace;
  for (int index = 0; index < 25; ++index) trace.push_back({1.0 * index, 0, index / 200.0});
  const auto is_small = testing::Each(testing::FloatNear(0, 20));
  EXPECT_THAT(functions(trace), is_small);
  trace.push_back({1e9, 0, 0.2});
  EXPECT_THAT(functions(trace), is_small);
}

TEST(PathChanges, GiveTheFunctionsOfTheChangedTrace) {
  const Functions original = functions(pen_scribble());
  const auto after = [&](const PathChange& change) {
    return time_functions(changed(path_behind(original), change));
  };
  EXPECT_LT(difference(original, after({})), 1e-4);

  PenTrace trace = pen_scribble();
  std::ranges::reverse(trace);
  for (PenPoint& point : trace) {
    point = {point.x + 0.3 * point.y, -1.2 * point.y, 3 - point.time, point.pressure > 0 ? 1.0 : 0};
  }
  const PathChange change{.y_axis = {0.3, -1.2}, .backwards = true, .without_pressure = true};
  EXPECT_LT(difference(functions(trace), after(change)), 1e-3);
  EXPECT_NEAR(path_behind(after({.slowing = 1.2})).seconds, 1.2 * path_behind(original).seconds,
              1e-4);
}

TEST(PathChanges, BendTheRhythmAndThePressureAndKeepBothEnds) {
  PenPath line{.seconds = 1};
  for (int index = 0; index <= 8; ++index) line.points.push_back({{index / 8.0, 0}, 1.5, 1});
  const PenPath path = changed(
      line, {.rhythm = {0, 0.2, 0, 0}, .pressure_swing = 2, .pressure_drift = {0.1, 0, 0, 0}});
  EXPECT_NEAR(path.points[0].position.real(), 0, 1e-9);
  EXPECT_NEAR(path.points[2].position.real(), 0.25 + 0.2 / turn, 1e-9);
  EXPECT_NEAR(path.points[8].position.real(), 1, 1e-9);
  EXPECT_NEAR(path.points[0].pressure, 2.2, 1e-9);
  EXPECT_NEAR(path.points[8].pressure, 1.8, 1e-9);
}

}  // namespace
}  // namespace paraph
