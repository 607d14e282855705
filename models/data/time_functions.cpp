#include "models/data/time_functions.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace paraph {
namespace {

struct TimeFunctions {
  float x, y;
  float pressure;
  float lift;
  float log_duration;
  float progress;
  float velocity_x, velocity_y;
  float speed;
  float log_speed;
  float cosine, sine;
  float pressure_rate;
  float tangential, centripetal;
  float turning;
};
static_assert(sizeof(TimeFunctions) == time_function_count * sizeof(float));

constexpr double usual_seconds = 3;
constexpr double usual_speed = 5;             // radii a second
constexpr double usual_pressure_swing = 0.3;  // of the mean

// Over the time on the paper.
template <class Of>
auto mean_on_paper(const PenPath& path, Of of) {
  decltype(of(0)) sum{};
  double weights = 0;
  for (int index = 0; index < std::ssize(path.points); ++index) {
    const double weight = path.points[index].contact + 1e-6;
    sum += weight * of(index);
    weights += weight;
  }
  return sum / weights;
}

// The root mean square. Where a quantity hardly varies, `least` keeps its noise small.
template <class Of>
double size_on_paper(const PenPath& path, double least, Of of) {
  const double squares = mean_on_paper(path, [&](int index) { return std::norm(of(index)); });
  return std::max(std::sqrt(squares), least);
}

// Central differences, for each second.
template <class Of>
auto rates_of(const PenPath& path, Of of) {
  const int count = static_cast<int>(path.points.size());
  std::vector<decltype(of(0))> rates(count);
  for (int index = 0; index < count; ++index) {
    const int before = std::max(index - 1, 0);
    const int after = std::min(index + 1, count - 1);
    rates[index] = (of(after) - of(before)) * (count / path.seconds / (after - before));
  }
  return rates;
}

void remove_units(PenPath& path) {
  std::vector<PathPoint>& points = path.points;
  const Vector2 centre = mean_on_paper(path, [&](int at) { return points[at].position; });
  const double level = mean_on_paper(path, [&](int at) { return points[at].pressure; });
  const double radius =
      size_on_paper(path, 1e-3, [&](int at) { return points[at].position - centre; });
  for (PathPoint& point : points) {
    point.position = (point.position - centre) / radius;
    point.pressure = (point.pressure / level - 1) / usual_pressure_swing;
  }
}

// A blot or a jump must not drown the rest.
float bounded(double value) { return static_cast<float>(std::clamp(value, -6.0, 6.0)); }

}  // namespace

std::vector<float> time_functions(PenPath path) {
  remove_units(path);
  const std::vector<PathPoint>& points = path.points;
  const auto velocity = rates_of(path, [&](int at) { return points[at].position; });
  const auto acceleration = rates_of(path, [&](int at) { return velocity[at]; });
  const auto pressure_rate = rates_of(path, [&](int at) { return points[at].pressure; });
  const double pace = size_on_paper(path, 0.1, [&](int at) { return velocity[at]; });
  const double pace_x = size_on_paper(path, pace / 10, [&](int at) { return velocity[at].real(); });
  const double pace_y = size_on_paper(path, pace / 10, [&](int at) { return velocity[at].imag(); });
  const double force = size_on_paper(path, 1, [&](int at) { return acceleration[at]; });
  const double pulse = size_on_paper(path, 1, [&](int at) { return pressure_rate[at]; });

  std::vector<float> values(points.size() * time_function_count);
  const int count = static_cast<int>(points.size());
  const float log_duration = bounded(2 * std::log(path.seconds / usual_seconds));
  for (int at = 0; at < count; ++at) {
    const double speed = std::sqrt(std::norm(velocity[at]));
    // A pen at rest has no direction.
    const double softened_speed = speed + pace / 20;
    const Vector2 heading = velocity[at] / softened_speed;
    const Vector2 along_path = acceleration[at] * std::conj(heading);
    const TimeFunctions row{.x = static_cast<float>(points[at].position.real()),
                            .y = static_cast<float>(points[at].position.imag()),
                            .pressure = bounded(points[at].pressure),
                            .lift = static_cast<float>(2 * (1 - points[at].contact)),
                            .log_duration = log_duration,
                            .progress = static_cast<float>(2.0 * (at + 1) / count),
                            .velocity_x = bounded(velocity[at].real() / pace_x),
                            .velocity_y = bounded(velocity[at].imag() / pace_y),
                            .speed = bounded(2 * (speed / pace - 0.8)),
                            .log_speed = bounded(std::log(softened_speed / usual_speed)),
                            .cosine = static_cast<float>(1.5 * heading.real()),
                            .sine = static_cast<float>(1.5 * heading.imag()),
                            .pressure_rate = bounded(pressure_rate[at] / pulse),
                            .tangential = bounded(1.5 * along_path.real() / force),
                            .centripetal = bounded(1.5 * along_path.imag() / force),
                            .turning = bounded(along_path.imag() / softened_speed / 15)};
    std::memcpy(&values[size_t{1} * at * time_function_count], &row, sizeof(row));
  }
  return values;
}

std::vector<float> time_functions(const PenTrace& trace, int steps) {
  return time_functions(path_of(recover_motion(trace), steps));
}

PenPath path_behind(std::span<const float> functions) {
  PenPath path;
  for (size_t start = 0; start < functions.size(); start += time_function_count) {
    TimeFunctions row;
    std::memcpy(&row, &functions[start], sizeof(row));
    const double pressure = 1 + usual_pressure_swing * row.pressure;
    path.points.push_back({{row.x, row.y}, pressure, 1 - row.lift / 2.0});
    if (start == 0) path.seconds = usual_seconds * std::exp(row.log_duration / 2);
  }
  return path;
}

}  // namespace paraph
