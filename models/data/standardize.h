#pragma once

// The papers' own preprocessing, which knows nothing of uneven light or dust.

#include "models/data/grey_image.h"

namespace paraph {

// Each pixel's distance from the scan's paper towards its ink, over the standard deviation of those
// distances, in steps of `unit`. `image` is a resized part of `scan`.
GreyImage standardize(GreyImage image, const GreyImage& scan, double unit);

// Pixels brighter than Otsu's threshold become white, and the others keep their values.
GreyImage whiten_paper(GreyImage scan);

}  // namespace paraph
