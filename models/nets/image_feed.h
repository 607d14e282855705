#pragma once

#include <span>
#include <vector>

#include "engine/tensor.h"
#include "kernels/warp/warp.h"

namespace paraph {

// Preprocessed images, one after another, in host memory.
struct ImageBytes {
  std::span<const uint8_t> pixels;
  int height;
  int width;

  size_t image_bytes() const { return static_cast<size_t>(height) * width; }
  int count() const { return static_cast<int>(pixels.size() / image_bytes()); }
};

// Shows an image as it is.
Placement unwarped(int image, int height, int width);

// The input of a network: a batch that the device cuts from the bytes and warps by itself.
class ImageFeed {
 public:
  enum class Residence {
    device_if_it_fits,  // then a step uploads only its placements
    host,               // each step uploads its own images
  };

  // `images` must outlive the feed.
  ImageFeed(Device& device, DType precision, ImageBytes images, int batch_size,
            Residence residence);

  // [batch_size][height][width][1]
  const Tensor& batch() const { return batch_; }
  int batch_size() const { return batch_.shape()[0]; }

  // Chooses what the next run will see: one placement for each image of the batch.
  void select(std::vector<Placement> placements);

 private:
  ImageBytes images_;
  std::vector<uint8_t> staging_;  // empty when all images are on the device
  Tensor bytes_;
  Tensor placements_;
  Tensor batch_;
};

}  // namespace paraph
