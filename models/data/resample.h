#pragma once

#include "models/data/grey_image.h"

namespace paraph {

// A stretch of one axis, in pixels: pixel i covers [i, i + 1). It may reach beyond the image.
struct Extent {
  double start = 0;
  double end = 0;
};

// Stretches a window of the image to height x width, repeating the edge beyond the image. The
// filter is bilinear, and widens when it shrinks, so that every pixel counts and thin strokes stay.
GreyImage resample(const GreyImage& image, Extent rows, Extent columns, int height, int width);

}  // namespace paraph
