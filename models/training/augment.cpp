#include "models/training/augment.h"

#include <cmath>

#include "models/data/time_functions.h"

namespace paraph {
namespace {

float within(double limit, Random& random) {
  return limit == 0 ? 0 : static_cast<float>(random.uniform(-limit, limit));
}

// Even draws cost a third of normal ones, and serve as well.
float noise_of(double deviation, Random& random) {
  return within(std::sqrt(3) * deviation, random);
}

Waves waves_within(double limit, Random& random) {
  Waves waves{};
  for (double& height : waves) height = within(limit, random);
  return waves;
}

}  // namespace

WriterAugmenter::Warp::Warp(const WarpLimits& limits, Random& random) {
  const double angle = within(limits.rotation, random);
  const double shear = within(limits.shear, random);
  const double tall = std::exp(within(limits.stretch, random));
  const double wide = std::exp(within(limits.stretch, random));
  yy = tall * std::cos(angle);
  yx = tall * std::sin(angle);
  xy = wide * (shear - std::sin(angle));
  xx = wide * std::cos(angle);
  shift = {within(limits.shift, random), within(limits.shift, random)};
  for (auto& row : bend) {
    for (Point& node : row) node = {within(limits.bend, random), within(limits.bend, random)};
  }
}

Point WriterAugmenter::Warp::operator()(Point point, int row, int column) const {
  return {static_cast<float>(yy * point.y + yx * point.x) + shift.y + bend[row][column].y,
          static_cast<float>(xy * point.y + xx * point.x) + shift.x + bend[row][column].x};
}

Vector2 WriterAugmenter::Warp::operator()(Vector2 vector) const {
  return {xx * vector.real() + xy * vector.imag(), yx * vector.real() + yy * vector.imag()};
}

WriterAugmenter::WriterAugmenter(const Augmentation& augmentation, const Corpus& corpus,
                                 Random& random)
    : augmentation_(augmentation),
      corpus_(corpus),
      random_(random),
      shared_(augmentation.writer, random) {
  if (corpus.preprocessing == Preprocessing::time_functions) {
    const auto sign = [&] { return random.chance(augmentation.mirror_chance) ? -1.0 : 1.0; };
    shared_change_ = {
        .x_axis = sign() * shared_(Vector2(1, 0)),
        .y_axis = sign() * shared_(Vector2(0, 1)),
        .slowing = std::exp(within(augmentation.writer_tempo, random)),
        .rhythm = waves_within(augmentation.writer_rhythm, random),
        .backwards = random.chance(augmentation.backwards_chance),
        .pressure_swing = std::exp(within(augmentation.writer_pressure_swing, random)),
        .pressure_drift = waves_within(augmentation.writer_pressure_drift, random),
        .without_pressure = random.chance(augmentation.no_pressure_chance)};
    return;
  }
  shared_noise_.resize(corpus.features.empty() ? 0 : corpus.width);
  for (float& noise : shared_noise_) noise = noise_of(augmentation.writer_noise, random);
}

void WriterAugmenter::add(int sample, Selection& selection) {
  if (corpus_.preprocessing == Preprocessing::time_functions) {
    selection.placements.push_back({sample});
    add_time_functions(sample, selection.time_functions);
    return;
  }
  selection.placements.push_back(shared_noise_.empty() ? place(sample) : Placement{sample});
  for (const float shared : shared_noise_) {
    selection.noise.push_back(shared + noise_of(augmentation_.sample_noise, random_));
  }
}

// The path is changed and its functions are made anew, so they still agree with each other.
void WriterAugmenter::add_time_functions(int sample, std::vector<float>& batch) {
  const Warp own(augmentation_.image, random_);
  PathChange change = shared_change_;
  change.x_axis = own(change.x_axis);
  change.y_axis = own(change.y_axis);
  change.slowing *= std::exp(within(augmentation_.sample_tempo, random_));
  const size_t size = size_t{1} * corpus_.height * corpus_.width;
  const PenPath path = path_behind(std::span(corpus_.features).subspan(sample * size, size));
  const std::vector<float> functions = time_functions(changed(path, change));
  batch.insert(batch.end(), functions.begin(), functions.end());
}

Placement WriterAugmenter::place(int image) {
  Placement placement{image, std::exp(within(augmentation_.pen_change, random_))};
  const Warp own(augmentation_.image, random_);
  const auto on_square = [](int node) { return 2.0F * node / (mesh_nodes - 1) - 1; };
  const auto in_pixels = [](float place, int size) { return (place + 1) / 2 * (size - 1); };
  for (int row = 0; row < mesh_nodes; ++row) {
    for (int column = 0; column < mesh_nodes; ++column) {
      const Point node{on_square(row), on_square(column)};
      const Point source = shared_(own(node, row, column), row, column);
      placement.mesh[row][column] = {in_pixels(source.y, corpus_.height),
                                     in_pixels(source.x, corpus_.width)};
    }
  }
  return placement;
}

}  // namespace paraph
