// Winograd's transforms, which turn a small convolution into fewer multiplications (Lavin and Gray,
// "Fast algorithms for convolutional neural networks", 2016).
//
// An m x m tile of outputs depends on n x n inputs, n = m + window - 1. With the inputs d and the
// weights g each transformed into n x n points, the tile is A' [(G g G') * (B' d B)] A, where *
// goes point by point. Summed over channels, each point is a matrix product of its own.
#pragma once

#include <array>

#include "kernels/matmul/multiplier.h"

namespace paraph::matmul {

// Images cut into tiles, which are numbered through the batch. A filter's weights count as an
// image of one tile. Strides are in values.
struct Tiling {
  DType dtype;
  const void* values;
  int height;
  int width;
  int64_t pixel_stride;
  int64_t row_stride = width * pixel_stride;
  int64_t image_stride = height * row_stride;
  int tile_size = 0;  // from one tile to the next
  int tiles_down = 1;
  int tiles_across = 1;
  int pad_y = 0;
  int pad_x = 0;
};

// Pixels outside an image read as zeros and are not written. Channels come in whole vectors.
constexpr int max_transform_channels = 1024;
// A longer sum leaves its integers so few digits that it errs more than bf16 points do.
constexpr int max_integer_depth = 384;

// Between some tiles and their points, which lie as [point][tile][channel]. For a sum over channels
// they lie as [point][strip][tile][channel], where a strip is one vector of words wide.
struct Transform {
  const Tiling& tiling;
  int first_tile;
  int tiles;
  int first_channel;
  int channels;
  Word* points;
  int64_t point_stride;  // in words
  int64_t tile_stride;   // in words
  const float* bias = nullptr;
  bool relu = false;
  ReluMask mask;  // its activation is laid out like the tiling, and its sums start at first_channel
  int64_t strip_stride = 0;  // in words, if there are strips
  float* units = nullptr;    // of each tile, where points are integers
};

// One matrix for each point. Strides are in words.
struct PointMatrices {
  Word* first;
  int64_t point_stride;
  int64_t stride;

  Word* of(int point) const { return first + point * point_stride; }
};

// sums = left * right, at every point. The rows of `left` are adjacent, so its stride leads to the
// next strip in a sum over channels, and to the next step in a sum over tiles.
struct PointProducts {
  int points;
  int rows;     // with room for one more, if they are odd
  int columns;  // of one panel, in whole vectors
  int steps;
  PointMatrices left;
  PointMatrices right;
  PointMatrices sums;
  std::array<std::span<const std::byte>, 2> upcoming;  // what to prefetch meanwhile
  bool accumulate = false;                             // only in a sum over tiles
};

// One pass of the method. Where words are pairs, they hold two channels in a sum over channels, and
// two tiles in a sum over tiles.
struct Winograd {
  using Function = void (*)(const Transform&);

  int tile_size;         // m
  int points;            // n x n
  Function from_inputs;  // B' d B
  // In a sum over channels G g G', always in f32, and A' p A. In one over tiles A dy A' and G' p G.
  Function from_other_factor;
  Function to_results;  // writes to the tiling
  void (*multiply)(const PointProducts&);
  // Where points are integers: turns one point's rows of weights into half as many of pairs, and
  // then one of units.
  void (*round_weights)(int point, Word* matrix, int rows, int columns, int64_t stride) = nullptr;
};

}  // namespace paraph::matmul
