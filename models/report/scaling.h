#pragma once

#include <vector>

#include "engine/plot/chart.h"

namespace paraph {

struct FlatMap {
  std::vector<Chart::Point> points;
  double kept_share;  // of the points' variance; the rest needs more dimensions
};

// Classical multidimensional scaling: points on a plane whose distances are as near as may be to
// those of a symmetric matrix, of two rows or more.
FlatMap flat_map(const std::vector<std::vector<double>>& distances);

}  // namespace paraph
