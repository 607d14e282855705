#include "models/data/pen_path.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace paraph {
namespace {

// In seconds.
constexpr double fine_step = 0.005;
constexpr double longest_lift = 0.3;

void add_share(PathPoint& sum, const PathPoint& point, double share) {
  sum.position += share * point.position;
  sum.pressure += share * point.pressure;
  sum.contact += share * point.contact;
}

// Catmull and Rom's spline. Straight lines between the points would put a ripple in the speed.
PathPoint interpolated(const std::vector<PathPoint>& points, double progress) {
  const double place = progress * static_cast<double>(points.size() - 1);
  const int before = static_cast<int>(place);
  const double t = place - before;
  const double weights[] = {t * ((2 - t) * t - 1), t * t * (3 * t - 5) + 2,
                            t * ((4 - 3 * t) * t + 1), t * t * (t - 1)};
  PathPoint point;
  for (int near = 0; near < 4; ++near) {
    const int at = std::clamp<int>(before + near - 1, 0, std::ssize(points) - 1);
    add_share(point, points[at], weights[near] / 2);
  }
  point.contact = std::clamp(point.contact, 0.0, 1.0);
  return point;
}

// Each of `count` points is the mean over its stretch of time, so a long signature does not alias.
std::vector<PathPoint> resampled(const std::vector<PathPoint>& fine, int count) {
  const int parts = (static_cast<int>(fine.size()) + count - 1) / count;
  const int last = count * parts - 1;
  std::vector<PathPoint> points(count);
  for (int part = 0; part <= last; ++part) {
    add_share(points[part / parts], interpolated(fine, 1.0 * part / last), 1.0 / parts);
  }
  return points;
}

struct WaveSum {
  double height = 0;
  double area = 0;  // under them so far, which is zero again at the end
};

WaveSum sum_of(const Waves& waves, double progress) {
  WaveSum sum;
  double frequency = std::numbers::pi;
  Vector2 phase = std::polar(1.0, frequency * progress);
  for (const double height : waves) {
    sum.height += height * phase.real();
    sum.area += height * phase.imag() / frequency;
    phase *= phase;
    frequency *= 2;
  }
  return sum;
}

}  // namespace

PenPath path_of(const std::vector<PenStroke>& strokes, int count) {
  std::vector<PathPoint> fine;
  const PenState* lifted = nullptr;
  for (const PenStroke& stroke : strokes) {
    if (lifted != nullptr) {
      const PenState& landed = stroke.front();
      const double steps =
          std::round(std::min(landed.time - lifted->time, longest_lift) / fine_step);
      for (int step = 1; step < steps; ++step) {
        const double share = step / steps;
        fine.push_back({lifted->position + share * (landed.position - lifted->position),
                        std::lerp(lifted->pressure, landed.pressure, share), 0});
      }
    }
    for (const PenState& state : stroke) fine.push_back({state.position, state.pressure, 1});
    lifted = &stroke.back();
  }
  return {resampled(fine, count), static_cast<double>(fine.size()) * fine_step};
}

PenPath changed(const PenPath& path, const PathChange& change) {
  PenPath result{.seconds = path.seconds * change.slowing};
  const int last = static_cast<int>(path.points.size()) - 1;
  for (int index = 0; index <= last; ++index) {
    const double progress = 1.0 * index / last;
    const double source = progress + sum_of(change.rhythm, progress).area;
    PathPoint point = interpolated(path.points, change.backwards ? 1 - source : source);
    point.position = point.position.real() * change.x_axis + point.position.imag() * change.y_axis;
    point.pressure = std::lerp(1, point.pressure, change.pressure_swing) *
                     (1 + sum_of(change.pressure_drift, progress).height);
    if (change.without_pressure) point.pressure = 1;
    result.points.push_back(point);
  }
  return result;
}

}  // namespace paraph
