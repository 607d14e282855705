#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/data/grey_image.h"

namespace paraph {

// Pixels [left, right) of one row.
struct Run {
  int y = 0;
  int left = 0;
  int right = 0;

  int length() const { return right - left; }
  double middle() const { return 0.5 * (left + right); }
};

// Rows [top, bottom) and columns [left, right).
struct Box {
  int top = 0;
  int bottom = 0;
  int left = 0;
  int right = 0;

  int height() const { return bottom - top; }
  int width() const { return right - left; }

  bool contains(const Box& other) const {
    return top <= other.top && bottom >= other.bottom && left <= other.left && right >= other.right;
  }

  void include(const Box& other) {
    top = std::min(top, other.top);
    bottom = std::max(bottom, other.bottom);
    left = std::min(left, other.left);
    right = std::max(right, other.right);
  }
};

// Pixels that touch, if only at a corner.
struct Mark {
  std::vector<Run> runs;
  Box box;
  int64_t area = 0;
};

// The runs of pixels above a threshold, in reading order. Fast where the image is zero. More than
// any writing has, which would take gigabytes to sort into marks, are an InputError.
std::vector<Run> find_runs(const GreyImage& image, uint8_t threshold);

std::vector<Mark> join_runs(const std::vector<Run>& runs);

// The mark's area over that of a bar with the same second moments: near 1 for a straight line at
// any angle or a blot, and far less for writing.
double solidity(const Mark& mark);

// The median length of the marks' runs.
int line_width(const std::vector<const Mark*>& marks);

// Whether the mark is made of level and upright lines, give or take a few degrees: a box or a grid.
bool is_ruled(const Mark& mark);

}  // namespace paraph
