#include "models/data/motion.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/errors.h"

namespace paraph {
namespace {

// In seconds.
constexpr double resampled_step = 0.005;
constexpr double smoothing = 0.015;  // A Gaussian's deviation. Hands move at under about 10 Hz.
constexpr double untimed_step = 0.005;
constexpr double untimed_lift = 0.15;
constexpr double shortest_lift = 0.025;
constexpr double longest_lift = 10;
constexpr double shortest_writing = 0.1;
constexpr double longest_writing = 600;

constexpr int fewest_points = 10;

Vector2 position_of(const PenPoint& point) { return {point.x, point.y}; }

bool is_in_air(const PenPoint& point) { return point.pressure <= 0; }

// With no clock and no points in the air, a lift shows only as a step far longer than those near
// it.
void add_clock(PenTrace& trace) {
  const int count = static_cast<int>(trace.size());
  const bool hovers = std::any_of(trace.begin(), trace.end(), is_in_air);
  const auto step_to = [&](int index) {
    if (index < 1 || index >= count) return 0.0;
    return std::abs(position_of(trace[index]) - position_of(trace[index - 1]));
  };
  double length = 0;
  for (int index = 1; index < count; ++index) length += step_to(index);
  trace[0].time = 0;
  for (int index = 1; index < count; ++index) {
    const double usual = std::max({length / count, step_to(index - 2), step_to(index - 1),
                                   step_to(index + 1), step_to(index + 2)});
    const bool jumps = !hovers && step_to(index) > 2.5 * usual;
    trace[index].time = trace[index - 1].time + (jumps ? untimed_lift : untimed_step);
  }
}

// Turns times into seconds that never fall, and returns the usual step between them.
double repair_clock(PenTrace& trace) {
  // The median of three mends a lone wrong time, and leaves a sound clock as it is.
  std::vector<double> steps;
  std::vector<double> forward;
  double before = trace[0].time;
  for (size_t index = 1; index < trace.size(); ++index) {
    const double next = trace[std::min(index + 1, trace.size() - 1)].time;
    const auto [low, high] = std::minmax(trace[index - 1].time, next);
    const double now = std::clamp(trace[index].time, low, high);
    steps.push_back(std::max(now - before, 0.0));
    if (now - before > 1e-9) forward.push_back(now - before);
    before = now;
  }
  if (forward.empty()) {
    add_clock(trace);
    return untimed_step;
  }
  const auto median = forward.begin() + std::ssize(forward) / 2;
  std::nth_element(forward.begin(), median, forward.end());
  // Of seconds, milliseconds and so on, just one gives a rate from 5 to 5,000 Hz.
  double unit = 1;
  while (*median * unit > 0.2) unit /= 1000;
  trace[0].time = 0;
  for (size_t index = 1; index < trace.size(); ++index) {
    trace[index].time = trace[index - 1].time + std::min(steps[index - 1] * unit, longest_lift);
  }
  return *median * unit;
}

// A stroke that repeats a time has a coarse or restless clock, and the tablet's steady rate is the
// better guide.
void even_out_repeats(std::span<PenPoint> stroke) {
  const auto repeats = [](const PenPoint& a, const PenPoint& b) { return a.time == b.time; };
  if (std::adjacent_find(stroke.begin(), stroke.end(), repeats) == stroke.end()) return;
  const double start = stroke.front().time;
  const double step = (stroke.back().time - start) / (stroke.size() - 1.0);
  for (size_t index = 0; index < stroke.size(); ++index) stroke[index].time = start + index * step;
}

PenStroke resample(std::span<const PenPoint> points) {
  const double start = points.front().time;
  const double duration = points.back().time - start;
  const int steps = static_cast<int>(std::lround(duration / resampled_step));
  PenStroke stroke(steps + 1);
  size_t from = 0;
  for (int index = 0; index <= steps; ++index) {
    const double time = start + duration * index / std::max(steps, 1);
    while (from + 2 < points.size() && points[from + 1].time < time) ++from;
    const PenPoint& a = points[from];
    const PenPoint& b = points[std::min(from + 1, points.size() - 1)];
    const double share = b.time > a.time ? (time - a.time) / (b.time - a.time) : 0;
    stroke[index].time = time;
    stroke[index].position = {std::lerp(a.x, b.x, share), std::lerp(a.y, b.y, share)};
    stroke[index].pressure = std::lerp(a.pressure, b.pressure, share);
  }
  return stroke;
}

// How a stroke goes on beyond an end: a mirror keeps the level there, and a half turn the slope.
enum class Beyond { mirror, half_turn };

template <class Value>
void smooth(PenStroke& stroke, Value PenState::*field, Beyond beyond) {
  const PenStroke rough = stroke;
  const int last = static_cast<int>(stroke.size()) - 1;
  const auto at = [&](int index) {
    const int end = std::clamp(index, 0, last);
    const Value mirrored = rough[2 * end - index].*field;
    return beyond == Beyond::mirror ? mirrored : 2.0 * rough[end].*field - mirrored;
  };
  constexpr double deviation = smoothing / resampled_step;
  const int radius = std::min(static_cast<int>(4 * deviation), last);
  for (int index = 0; index <= last; ++index) {
    Value sum{};
    double weights = 0;
    for (int offset = -radius; offset <= radius; ++offset) {
      const double weight = std::exp(-0.5 * offset * offset / (deviation * deviation));
      sum += weight * at(index + offset);
      weights += weight;
    }
    stroke[index].*field = sum / weights;
  }
}

template <class Value>
void differentiate(PenStroke& stroke, Value PenState::*field, Value PenState::*rate) {
  const int last = static_cast<int>(stroke.size()) - 1;
  for (int index = 0; last > 0 && index <= last; ++index) {
    const PenState& before = stroke[std::max(index - 1, 0)];
    const PenState& after = stroke[std::min(index + 1, last)];
    stroke[index].*rate = (after.*field - before.*field) / (after.time - before.time);
  }
}

std::vector<PenStroke> cut_into_strokes(PenTrace& trace, double step) {
  const double longest_step = step + std::max(shortest_lift, 1.5 * step);
  const auto lifts = [&](const PenPoint& a, const PenPoint& b) {
    return b.time - a.time > longest_step;
  };
  std::vector<PenStroke> strokes;
  double writing = 0;
  for (auto start = trace.begin(); start != trace.end();) {
    const auto last = std::min(std::adjacent_find(start, trace.end(), lifts), trace.end() - 1);
    const std::span<PenPoint> points(start, last + 1);
    writing += last->time - start->time;
    if (writing > longest_writing) {
      throw InputError("holds over the limit of 10 minutes of writing; give one signature");
    }
    even_out_repeats(points);
    strokes.push_back(resample(points));
    start = last + 1;
  }
  if (writing < shortest_writing) {
    throw InputError(
        fmt::format("is too short to judge: the pen is down for {:.3f} s, and {} s is the least",
                    writing, shortest_writing));
  }
  return strokes;
}

void remove_units(std::vector<PenStroke>& strokes) {
  const PenState first = strokes.front().front();
  Vector2 centre;
  double squares = 0;
  double pressure = 0;
  double count = 0;
  bool moves = false;
  for (PenStroke& stroke : strokes) {
    for (PenState& state : stroke) {
      state.position -= first.position;
      centre += state.position;
      squares += std::norm(state.position);
      pressure += state.pressure;
      moves |= state.position != stroke.front().position;
      ++count;
    }
  }
  centre /= count;
  const double radius = std::sqrt(squares / count - std::norm(centre));
  if (!moves || !std::isnormal(radius))
    throw InputError("is blank: the pen does not move on the paper");
  for (PenStroke& stroke : strokes) {
    for (PenState& state : stroke) {
      state.time -= first.time;
      state.position = (state.position - centre) / radius;
      state.pressure = state.pressure / pressure * count;
    }
  }
}

}  // namespace

std::vector<PenStroke> recover_motion(PenTrace trace) {
  // A mouse or a finger reports no pressure at all.
  if (std::all_of(trace.begin(), trace.end(), is_in_air)) {
    for (PenPoint& point : trace) point.pressure = 1;
  }
  const auto on_paper = std::ssize(trace) - std::count_if(trace.begin(), trace.end(), is_in_air);
  if (on_paper < fewest_points) {
    throw InputError(
        fmt::format("is too short to judge: it has {} points on the paper, and {} is the least",
                    on_paper, fewest_points));
  }
  const double step = repair_clock(trace);
  std::erase_if(trace, is_in_air);
  std::vector<PenStroke> strokes = cut_into_strokes(trace, step);
  remove_units(strokes);
  for (PenStroke& stroke : strokes) {
    smooth(stroke, &PenState::position, Beyond::half_turn);
    smooth(stroke, &PenState::pressure, Beyond::mirror);
    differentiate(stroke, &PenState::position, &PenState::velocity);
    differentiate(stroke, &PenState::velocity, &PenState::acceleration);
    differentiate(stroke, &PenState::acceleration, &PenState::jerk);
    differentiate(stroke, &PenState::pressure, &PenState::pressure_rate);
  }
  return strokes;
}

}  // namespace paraph
