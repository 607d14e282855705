#pragma once

#include "kernels/device/random.h"
#include "kernels/warp/warp.h"
#include "models/nets/recipe.h"

namespace paraph {

// Draws the placements of one writer's images in one step.
class WriterAugmenter {
 public:
  WriterAugmenter(const Augmentation& augmentation, int height, int width, Random& random);

  Placement place(int image);

 private:
  // A random map of the square [-1, 1] x [-1, 1], from where a pixel lands to where it came from.
  struct Warp {
    Warp(const WarpLimits& limits, Random& random);
    Point operator()(Point point, int row, int column) const;

    double yy, yx, xy, xx;
    Point shift;
    Point bend[mesh_nodes][mesh_nodes];
  };

  const Augmentation& augmentation_;
  int height_;
  int width_;
  Random& random_;
  Warp shared_;
  Point mirror_;  // -1 along a mirrored axis, or 1
};

}  // namespace paraph
