#pragma once

#include <cstdint>

#include "kernels/device/platform.h"

namespace paraph {

// A place in an NHWC tensor.
struct Position {
  int image;
  int y;
  int x;
  int channel;
};

PARAPH_HD inline Position position_of(int64_t index, int height, int width, int channels) {
  const auto flat = static_cast<int>(index);
  const int pixel = flat / channels;
  const int row = pixel / width;
  return {row / height, row % height, pixel % width, flat % channels};
}

PARAPH_HD inline int64_t index_of(const Position& at, int height, int width, int channels) {
  return ((int64_t{at.image} * height + at.y) * width + at.x) * channels + at.channel;
}

}  // namespace paraph
