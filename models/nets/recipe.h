// Everything about how a network is trained, as plain data.
#pragma once

#include <string_view>
#include <variant>

#include "engine/schedule.h"
#include "kernels/contrastive/contrastive.h"
#include "kernels/optimizer/optimizer.h"
#include "models/data/preprocess.h"

namespace paraph {

// The papers' way: a fixed list of pairs, shuffled each epoch. Each pair brings its own two images.
struct PairBatches {
  int pairs;
  int genuine_pairs_per_writer;
  int forged_pairs_per_writer;
};

// A few writers a step. Each image is encoded once, and the loss takes all pairs.
struct WriterBatches {
  int writers;
  int genuine;
  int forged;
  // Of the weight on unlike pairs, the share for those between two writers.
  double random_forgery_share;
};

// The most that a random warp does. Lengths are shares of half the image's side.
struct WarpLimits {
  double rotation = 0;  // radians
  double shear = 0;
  double stretch = 0;  // the logarithm of each axis's scale
  double shift = 0;
  double bend = 0;  // how far each node of the mesh strays
};

struct Augmentation {
  // One warp and one mirroring for all of a writer's images in a step: a writer never seen before.
  WarpLimits writer;
  double mirror_chance = 0;
  double flip_chance = 0;
  // For each image on its own: the same writer on another day.
  WarpLimits image;
  double pen_change = 0;  // the logarithm of the ink's gain
};

// One of the three is set.
struct Budget {
  int64_t steps = -1;
  double epochs = 0;
  double minutes = 0;
};

struct Recipe {
  std::string_view name;
  Preprocessing preprocessing;
  bool unit_embeddings = false;
  Margins margins;
  std::variant<PairBatches, WriterBatches> batches;
  Augmentation augmentation;
  OptimizerSettings optimizer;
  Schedule schedule;
  Budget budget;
  int validations = 10;  // evenly spaced over the run
};

}  // namespace paraph
