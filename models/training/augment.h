#pragma once

#include "kernels/device/random.h"
#include "models/data/pen_path.h"
#include "models/nets/feed.h"
#include "models/nets/recipe.h"

namespace paraph {

// Draws the changes to one writer's samples in one step.
class WriterAugmenter {
 public:
  WriterAugmenter(const Augmentation& augmentation, const Corpus& corpus, Random& random);

  void add(int sample, Selection& selection);

 private:
  // A random map of the square [-1, 1] x [-1, 1], from where a pixel lands to where it came from.
  struct Warp {
    Warp(const WarpLimits& limits, Random& random);
    Point operator()(Point point, int row, int column) const;
    // Without the shift and the bend.
    Vector2 operator()(Vector2 vector) const;

    double yy, yx, xy, xx;
    Point shift;
    Point bend[mesh_nodes][mesh_nodes];
  };

  Placement place(int image);
  void add_time_functions(int sample, std::vector<float>& batch);

  const Augmentation& augmentation_;
  const Corpus& corpus_;
  Random& random_;
  Warp shared_;
  std::vector<float> shared_noise_;  // for features
  PathChange shared_change_;         // for time functions
};

}  // namespace paraph
