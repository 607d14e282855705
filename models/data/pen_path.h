#pragma once

#include <array>
#include <vector>

#include "models/data/motion.h"

namespace paraph {

struct PathPoint {
  Vector2 position;
  double pressure = 0;  // in any unit, from any origin
  double contact = 0;   // the share of the step that the pen spends on the paper
};

// A whole signature at even steps of time, through its lifts too. It has at least two points.
struct PenPath {
  std::vector<PathPoint> points;
  double seconds = 0;
};

// The pen crosses each lift in a straight line. A slow and a quick signature get the same `count`
// of points, so a short one is seen in fine detail and a change of tempo needs no warping.
PenPath path_of(const std::vector<PenStroke>& strokes, int count);

// The heights of cosines with a half, one, two and four periods over the signature.
using Waves = std::array<double, 4>;

// Makes another signature of one: see Augmentation.
struct PathChange {
  Vector2 x_axis{1, 0};  // where each axis goes
  Vector2 y_axis{0, 1};
  double slowing = 1;
  Waves rhythm{};  // the pace is one plus these
  bool backwards = false;
  double pressure_swing = 1;  // scales the pressure's distance from one
  Waves pressure_drift{};     // it is then scaled by one plus these
  bool without_pressure = false;
};

PenPath changed(const PenPath& path, const PathChange& change);

}  // namespace paraph
