#include "models/data/time_functions.h"

#include <numbers>

#include "tests/models/data/pen_scribble.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using Functions = std::vector<float>;

constexpr int steps = 384;
constexpr double turn = 2 * std::numbers::pi;

Functions functions(const PenTrace& trace) { return time_functions(trace, steps); }

int length_of(const Functions& values) { return std::ssize(path_behind(values).points); }

// The root mean square over the steps of the first.
double difference(const Functions& first, const Functions& second) {
  double squares = 0;
  for (size_t at = 0; at < first.size(); ++at) squares += std::pow(first[at] - second[at], 2);
  return std::sqrt(squares / length_of(first) / time_function_count);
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
  ASSERT_EQ(length_of(values), 200);
  const auto step = std::span(values).subspan(100 * time_function_count, time_function_count);
  // Just past angle 0, and the speed in the headings is softened by a twentieth.
  const double cosine = std::cos(turn * 0.0075);
  const double sine = std::sin(turn * 0.0075);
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
  EXPECT_THAT(Functions(values.begin() + 200 * time_function_count, values.end()),
              testing::Each(0));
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

TEST(TimeFunctions, OfALongTraceFitAndKeepItsTime) {
  const Functions values = functions(circles(35, 0.4));  // 7,000 points
  const PenPath path = path_behind(values);
  EXPECT_EQ(path.points.size(), steps);
  EXPECT_NEAR(path.seconds, 35, 1e-3);
  EXPECT_NEAR(values[200 * time_function_count + 9], std::log(1.05 * 0.4 * turn / 5), 0.02);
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
    return time_functions(changed(path_behind(original), change, steps), steps);
  };
  EXPECT_LT(difference(original, after({})), 1e-4);

  PenTrace trace = pen_scribble();
  std::ranges::reverse(trace);
  for (PenPoint& point : trace) {
    point = {point.x + 0.3 * point.y, -1.2 * point.y, 3 - point.time, point.pressure > 0 ? 1.0 : 0};
  }
  const PathChange change{.y_axis = {0.3, -1.2}, .backwards = true, .without_pressure = true};
  EXPECT_LT(difference(functions(trace), after(change)), 1e-3);
  EXPECT_EQ(length_of(after({.slowing = 1.2})), 180);
}

}  // namespace
}  // namespace paraph
