// Everything about how a network is trained, as plain data.
#pragma once

#include <string_view>
#include <variant>

#include "engine/schedule.h"
#include "kernels/optimizer/optimizer.h"
#include "kernels/pair_loss/pair_loss.h"
#include "models/data/preprocess.h"

namespace paraph {

// The loss on the embeddings. With `cross_entropy` there is none, and the head's is all there is.
enum class Loss { contrastive, triplet, cross_entropy };

// What judges a pair. Each head is trained by cross-entropy, beside the loss on the embeddings.
enum class Head {
  none,        // the distance between two embeddings
  pairwise,    // the network's own head, or a similarity network on two embeddings
  classifier,  // a dense layer on the query alone: no Siamese network at all
  match,       // the network's own distance, which aligns two samples' local features
};

// How a match's distance becomes a logit: sharpness * (distance - threshold).
struct MatchLogit {
  double sharpness = 1;
  double first_threshold = 0;  // it is learned from here on
};

// The papers' way: a fixed list of pairs, shuffled each epoch, where each pair brings its own two
// images. For the triplet loss each genuine pair draws a forgery, and brings three.
struct ListBatches {
  int size;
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
  // One warp for all of a writer's images in a step: a writer never seen before.
  WarpLimits writer;
  // One for each image: the same writer on another day.
  WarpLimits image;
  double pen_change = 0;  // the logarithm of the ink's gain
  // The same two for features, as noise in standard deviations.
  double writer_noise = 0;
  double sample_noise = 0;
  // Time functions take the warps' rotation, shear and stretch, and these. The chances are a
  // writer's.
  double writer_tempo = 0;  // the logarithm of the most slowing or hastening
  double sample_tempo = 0;
  double writer_rhythm = 0;          // the most height of each wave in PathChange::rhythm
  double writer_pressure_drift = 0;  // the same for PathChange::pressure_drift
  double writer_pressure_swing = 0;  // the logarithm of the most PathChange::pressure_swing
  double mirror_chance = 0;
  double backwards_chance = 0;
  double no_pressure_chance = 0;
};

struct Budget {
  // One of the three is set.
  int64_t steps = -1;
  double epochs = 0;
  double minutes = 0;
  int validations = 10;  // evenly spaced over the run
  int patience = 0;      // if set, stop after this many validations in a row with no gain
};

struct Recipe {
  std::string_view name;
  Preprocessing preprocessing;
  bool unit_embeddings = false;
  bool dropout = true;  // whether the network's dropout layers act
  // A budget of fewer steps goes without: such a run would be spent on hiding dropout's noise.
  int64_t fewest_steps_for_dropout = 0;
  Head head = Head::none;
  Loss loss = Loss::contrastive;
  PairLossSettings pair_loss;
  MatchLogit match_logit;
  std::variant<ListBatches, WriterBatches> batches;
  Augmentation augmentation;
  OptimizerSettings optimizer;
  Schedule schedule;
  Budget budget;
};

// Where a source names no schedule.
constexpr Budget until_validation_stalls{.epochs = 50, .validations = 50, .patience = 3};

// All pairs of a writer with 24 genuine signatures, and as many forged ones.
constexpr ListBatches thirty_two_a_step{32, 276, 276};

}  // namespace paraph
