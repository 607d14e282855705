#include "models/data/pen_path.h"

#include <algorithm>
#include <cmath>

namespace paraph {
namespace {

// In seconds.
constexpr double usual_step = 0.02;
constexpr double fine_step = 0.005;
constexpr double longest_lift = 0.3;

int points_for(double seconds, int most_points) {
  return std::clamp(static_cast<int>(std::lround(seconds / usual_step)), 2, most_points);
}

void add_share(PathPoint& sum, const PathPoint& point, double share) {
  sum.position += share * point.position;
  sum.pressure += share * point.pressure;
  sum.contact += share * point.contact;
}

// Each of `count` points is the mean over its stretch of time, so a long signature does not alias.
std::vector<PathPoint> averaged(const std::vector<PathPoint>& fine, int count) {
  const double stretch = static_cast<double>(fine.size()) / count;
  std::vector<PathPoint> points(count);
  for (int index = 0; index < count; ++index) {
    const double begin = index * stretch;
    const double end = std::min<double>(begin + stretch, fine.size());
    for (int at = static_cast<int>(begin); at < end; ++at) {
      const double overlap = std::min(at + 1.0, end) - std::max<double>(at, begin);
      add_share(points[index], fine[at], overlap / stretch);
    }
  }
  return points;
}

// Catmull and Rom's spline. Straight lines between the points would put a ripple in the speed.
PathPoint interpolated(const std::vector<PathPoint>& points, double place) {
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

}  // namespace

PenPath path_of(const std::vector<PenStroke>& strokes, int most_points) {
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
  const double seconds = static_cast<double>(fine.size()) * fine_step;
  return {averaged(fine, points_for(seconds, most_points)), seconds};
}

PenPath changed(const PenPath& path, const PathChange& change, int most_points) {
  PenPath result{.seconds = path.seconds * change.slowing};
  const int last = points_for(result.seconds, most_points) - 1;
  const double pace = (static_cast<double>(path.points.size()) - 1) / last;
  for (int index = 0; index <= last; ++index) {
    PathPoint point = interpolated(path.points, pace * (change.backwards ? last - index : index));
    point.position = point.position.real() * change.x_axis + point.position.imag() * change.y_axis;
    if (change.without_pressure) point.pressure = 1;
    result.points.push_back(point);
  }
  return result;
}

}  // namespace paraph
