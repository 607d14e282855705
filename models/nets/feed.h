#pragma once

#include <span>
#include <vector>

#include "engine/tensor.h"
#include "kernels/warp/warp.h"
#include "models/nets/verifier.h"

namespace paraph {

// Preprocessed samples, one after another, in host memory: images or features.
struct Samples {
  std::span<const uint8_t> pixels;
  std::span<const float> features;

  static Samples of(const Corpus& corpus) { return {corpus.pixels, corpus.features}; }
};

// Which samples a batch holds, and how each is changed.
struct Selection {
  std::vector<Placement> placements;  // gains are relative; for features only `image` counts
  std::vector<float> noise;           // if not empty, added to the standardised features
  std::vector<float> time_functions;  // if not empty, these stand in for the samples' own
};

// Shows an image as it is.
Placement unwarped(int image, int height, int width);

// The input of a network. Images stay bytes until the device cuts and warps a batch from them.
class Feed {
 public:
  enum class Residence {
    device_if_it_fits,  // then a step uploads only its placements
    host,               // each step uploads its own images
  };

  // `samples` must outlive the feed.
  Feed(Device& device, DType precision, const Verifier& verifier, Samples samples, int batch_size,
       Residence residence);

  // [batch_size][height][width][1]
  const Tensor& batch() const { return batch_; }
  int batch_size() const { return batch_.shape()[0]; }

  // Chooses what the next run will see.
  void select(const Selection& selection);

 private:
  void select_images(std::vector<Placement> placements);
  void select_features(const Selection& selection) const;
  void select_time_functions(const Selection& selection) const;

  Verifier verifier_;
  Samples samples_;
  size_t sample_size_;
  std::vector<uint8_t> staging_;  // empty when all images are on the device
  Tensor bytes_;
  Tensor placements_;
  Tensor batch_;
};

}  // namespace paraph
