#include "engine/plot/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace paraph {
namespace {

// 1, 2 or 5 times a power of ten, and at least `rough`.
double round_step(double rough) {
  const double power = std::pow(10, std::floor(std::log10(rough)));
  for (const double times : {1, 2, 5}) {
    if (times * power >= rough) return times * power;
  }
  return 10 * power;
}

// The inverse of the normal distribution, by bisection.
double normal_deviate(double probability) {
  double deviate = 0;
  for (int halving = 0; halving < 20; ++halving) {
    const double below = std::erfc(-deviate / std::numbers::sqrt2) / 2;
    deviate += std::ldexp(below < probability ? 4 : -4, -halving);
  }
  return deviate;
}

}  // namespace

std::string Axis::as_number(double value) { return fmt::format("{:.8g}", value); }
std::string Axis::as_percent(double share) { return as_number(100 * share) + "%"; }

Axis Axis::linear(std::string title, double least, double most, const Labeller& label) {
  constexpr int most_steps = 7;
  constexpr double slack = 1e-9;  // 0.3 / 0.1 is not quite 3
  const double span = std::max(most - least, 1e-5 * std::abs(most));
  const double step = round_step((span > 0 ? span : 1) / most_steps);
  const auto first = static_cast<int>(std::floor(least / step + slack));
  const int last = std::max(first + 1, static_cast<int>(std::ceil(most / step - slack)));
  Axis axis{std::move(title), first * step, last * step};
  for (int tick = first; tick <= last; ++tick) {
    axis.ticks.push_back({tick * step, label(tick * step)});
  }
  return axis;
}

Axis Axis::logarithmic(std::string title, double least, double most, const Labeller& label) {
  const auto first = static_cast<int>(std::floor(std::log10(least)));
  const int last = std::max(first + 1, static_cast<int>(std::ceil(std::log10(most))));
  Axis axis{std::move(title), std::pow(10, first), std::pow(10, last),
            [](double value) { return std::log10(value); }};
  for (int power = first; power <= last; ++power) {
    axis.ticks.push_back({std::pow(10, power), label(std::pow(10, power))});
  }
  return axis;
}

Axis Axis::normal_deviates(std::string title) {
  Axis axis{std::move(title), 0.001, 0.8, normal_deviate};
  for (const double rate : {0.001, 0.01, 0.05, 0.2, 0.5, 0.8}) {
    axis.ticks.push_back({rate, as_percent(rate)});
  }
  return axis;
}

double Axis::share(double value) const {
  return (spread(std::clamp(value, low, high)) - spread(low)) / (spread(high) - spread(low));
}

}  // namespace paraph
