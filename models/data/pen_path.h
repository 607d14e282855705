#pragma once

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

// The pen crosses each lift in a straight line. Steps are 20 ms, or as much longer as it takes to
// stay within `most_points`.
PenPath path_of(const std::vector<PenStroke>& strokes, int most_points);

// Makes another signature of one: see Augmentation.
struct PathChange {
  Vector2 x_axis{1, 0};  // where each axis goes
  Vector2 y_axis{0, 1};
  double slowing = 1;
  bool backwards = false;
  bool without_pressure = false;
};

PenPath changed(const PenPath& path, const PathChange& change, int most_points);

}  // namespace paraph
