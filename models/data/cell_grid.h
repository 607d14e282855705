#pragma once

// Coarse summaries of an image, with one value for each square cell of side x side pixels.

#include "models/data/grey_image.h"

namespace paraph {

enum class Extreme { darkest, brightest };

inline int divide_up(int count, int divisor) { return (count + divisor - 1) / divisor; }

GreyImage cell_extremes(const GreyImage& image, int side, Extreme extreme);

// Of a lattice of pixels in each cell.
GreyImage cell_medians(const GreyImage& image, int side);

// Each value becomes the extreme of the square around it.
GreyImage spread(const GreyImage& grid, int radius, Extreme extreme);

// Adds a border that repeats the edge or, if negative, takes one off.
GreyImage with_border(const GreyImage& grid, int border);

}  // namespace paraph
