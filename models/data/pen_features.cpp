// Global features of a signature, of the kinds in Fierrez-Aguilar et al. 2005. Model files depend
// on their order and their formulas.

#include "models/data/pen_features.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/errors.h"
#include "models/data/motion.h"
#include "models/data/series.h"

namespace paraph {
namespace {

constexpr double floor_of_logs = 0.01;

double log_of(double value) { return std::log(std::max(value, 0.0) + floor_of_logs); }

double ratio(double part, double whole) { return part / (whole + 1e-6); }

// The pen's time on the paper, one series a quantity.
struct Signals {
  Series time, x, y, pressure, pressure_rate;
  Series velocity_x, velocity_y, speed;
  Series acceleration_x, acceleration_y, acceleration;
  Series tangential, centripetal;  // Acceleration along the path, and across it to the left.
  Series jerk_x, jerk_y, jerk;

  Series stroke_times;
  double duration = 0;
  double writing_time = 0;
  double longest_lift = 0;
  double distance_in_air = 0;

  explicit Signals(const std::vector<PenStroke>& strokes) {
    const PenState* lifted = &strokes.front().front();
    for (const PenStroke& stroke : strokes) {
      for (const PenState& state : stroke) add(state);
      stroke_times.push_back(stroke.back().time - stroke.front().time);
      writing_time += stroke_times.back();
      longest_lift = std::max(longest_lift, stroke.front().time - lifted->time);
      distance_in_air += std::abs(stroke.front().position - lifted->position);
      lifted = &stroke.back();
    }
    duration = lifted->time;
  }

  void add(const PenState& state) {
    const auto split = [](Vector2 vector, Series& along_x, Series& along_y) {
      along_x.push_back(vector.real());
      along_y.push_back(vector.imag());
    };
    time.push_back(state.time);
    split(state.position, x, y);
    pressure.push_back(state.pressure);
    pressure_rate.push_back(state.pressure_rate);
    split(state.velocity, velocity_x, velocity_y);
    speed.push_back(std::abs(state.velocity));
    split(state.acceleration, acceleration_x, acceleration_y);
    acceleration.push_back(std::abs(state.acceleration));
    split(state.acceleration * std::polar(1.0, -std::arg(state.velocity)), tangential, centripetal);
    split(state.jerk, jerk_x, jerk_y);
    jerk.push_back(std::abs(state.jerk));
  }
};

double log_variation(const Series& values) {
  return log_of(ratio(deviation(values), mean(values)));
}

double over_mean(const Series& values, double share) {
  return ratio(quantile(values, share), mean(values));
}

double log_balance(const Series& a, const Series& b) {
  return log_of(root_mean_square(a)) - log_of(root_mean_square(b));
}

double log_turns(const Series& values, double swing) {
  return std::log1p(count_turns(values, swing));
}

double log_range(const Series& values) { return log_of(quantile(values, 1) - quantile(values, 0)); }

// In radians, to the left and to the right. A pen that all but rests has no direction to turn.
std::array<double, 2> turning(const Signals& pen) {
  const double rest = 0.1 * mean(pen.speed);
  std::array<double, 2> angles{};
  for (size_t index = 0; index < pen.speed.size(); ++index) {
    const double speed = pen.speed[index];
    const double rate = ratio(pen.centripetal[index] * speed, speed * speed + rest * rest);
    angles[rate < 0] += std::abs(rate) * pen.writing_time / pen.speed.size();
  }
  return angles;
}

// Each vector's length is shared between the two nearest of 8 directions. Roots of shares vary
// about equally, whether the shares are large or small.
void add_directions(Series& features, const Series& x, const Series& y) {
  constexpr int count = 8;
  std::array<double, count> lengths{};
  double total = 0;
  for (size_t index = 0; index < x.size(); ++index) {
    const double length = std::hypot(x[index], y[index]);
    const double place = count * (1 + std::atan2(y[index], x[index]) / (2 * std::numbers::pi));
    const int below = static_cast<int>(place);
    lengths[below % count] += length * (below + 1 - place);
    lengths[(below + 1) % count] += length * (place - below);
    total += length;
  }
  for (const double length : lengths) features.push_back(std::sqrt(ratio(length, total)));
}

void add_fifths(Series& features, const Series& values, double unit = 1) {
  for (int part = 0; part < 5; ++part)
    features.push_back(ratio(mean_of_part(values, part, 5), unit));
}

void add_quadrants(Series& features, const Signals& pen) {
  std::array<double, 4> speeds{};
  for (size_t index = 0; index < pen.speed.size(); ++index) {
    speeds[2 * (pen.y[index] > 0) + (pen.x[index] > 0)] += pen.speed[index] / pen.speed.size();
  }
  for (const double speed : speeds) features.push_back(ratio(speed, mean(pen.speed)));
}

void add(Series& features, std::initializer_list<double> values) {
  features.insert(features.end(), values);
}

void add_first_47(Series& features, const Signals& pen) {
  const double mean_speed = mean(pen.speed);
  add(features, {
                    // 1 to 5: pace, the only features with a unit of time.
                    log_of(pen.duration),
                    log_of(pen.writing_time),
                    log_of(mean_speed),
                    log_of(root_mean_square(pen.acceleration)),
                    log_of(root_mean_square(pen.jerk)),
                    // 6 to 9: pen lifts.
                    std::log(pen.stroke_times.size()),
                    pen.writing_time / pen.duration,
                    quantile(pen.stroke_times, 1) / pen.writing_time,
                    std::log1p(pen.distance_in_air),
                    // 10 to 21: velocity.
                    log_variation(pen.speed),
                    log_of(over_mean(pen.speed, 0.95)),
                    over_mean(pen.speed, 0.5),
                    share_above(pen.speed, mean_speed / 3),
                    centre_in_time(pen.speed),
                    log_turns(pen.speed, 0.2 * mean_speed),
                    log_balance(pen.velocity_x, pen.velocity_y),
                    share_above(pen.velocity_x, 0),
                    share_above(pen.velocity_y, 0),
                    correlation(pen.velocity_x, pen.velocity_y),
                    log_turns(pen.x, 0.03),
                    log_turns(pen.y, 0.03),
                    // 22 to 25: acceleration and jerk.
                    log_balance(pen.tangential, pen.centripetal),
                    log_variation(pen.acceleration),
                    centre_in_time(pen.acceleration),
                    log_variation(pen.jerk),
                    // 26 to 32: pressure.
                    deviation(pen.pressure),
                    quantile(pen.pressure, 0.1),
                    quantile(pen.pressure, 0.9),
                    centre_in_time(pen.pressure),
                    correlation(pen.pressure, pen.speed),
                    correlation(pen.pressure, pen.velocity_y),
                    log_turns(pen.pressure, 0.1),
                });
  add_directions(features, pen.velocity_x, pen.velocity_y);  // 33 to 40.
  add(features, {
                    // 41 to 47: geometry.
                    log_balance(pen.x, pen.y),
                    log_of(mean_speed * pen.writing_time),
                    correlation(pen.x, pen.y),
                    pen.x.front(),
                    pen.y.front(),
                    pen.x.back(),
                    pen.y.back(),
                });
}

void add_other_53(Series& features, const Signals& pen) {
  add_fifths(features, pen.speed, mean(pen.speed));                  // 48 to 52.
  add_fifths(features, pen.pressure);                                // 53 to 57.
  add_fifths(features, pen.x);                                       // 58 to 62.
  add_fifths(features, pen.y);                                       // 63 to 67.
  add_directions(features, pen.acceleration_x, pen.acceleration_y);  // 68 to 75.
  add_quadrants(features, pen);                                      // 76 to 79.
  const auto [left, right] = turning(pen);
  add(features, {
                    // 80 to 87: geometry.
                    log_range(pen.x),
                    log_range(pen.y),
                    std::asinh(skewness(pen.x)),
                    std::asinh(skewness(pen.y)),
                    correlation(pen.x, pen.time),
                    std::log1p(left + right),
                    ratio(left, left + right),
                    share_above(pen.centripetal, 0),
                    // 88 to 90: pen lifts.
                    std::sqrt(pen.stroke_times.front() / pen.writing_time),
                    std::sqrt(pen.stroke_times.back() / pen.writing_time),
                    std::sqrt(pen.longest_lift / pen.duration),
                    // 91 to 96: velocity, acceleration and jerk.
                    over_mean(pen.speed, 0.1),
                    log_of(over_mean(pen.speed, 1)),
                    log_balance(pen.acceleration_x, pen.acceleration_y),
                    log_of(over_mean(pen.acceleration, 0.95)),
                    log_balance(pen.jerk_x, pen.jerk_y),
                    log_of(over_mean(pen.jerk, 0.95)),
                    // 97 to 100: pressure.
                    quantile(pen.pressure, 0.5),
                    correlation(pen.pressure_rate, pen.velocity_y),
                    share_above(pen.pressure_rate, 0),
                    correlation(pen.pressure, pen.velocity_x),
                });
}

}  // namespace

void check_pen_feature_count(int count) {
  if (count != 47 && count != 100) {
    throw InputError(fmt::format("features: a pen trace gives 47 or 100, not {}", count));
  }
}

std::vector<float> pen_features(const PenTrace& trace, int count) {
  check_pen_feature_count(count);
  const Signals pen(recover_motion(trace));
  Series features;
  add_first_47(features, pen);
  if (count == 100) add_other_53(features, pen);
  return {features.begin(), features.end()};
}

}  // namespace paraph
