// How the direct convolutions on the CPU walk their images.
#pragma once

#include <algorithm>

#include "kernels/conv/conv.h"
#include "kernels/matmul/pass.h"

namespace paraph::matmul {

// The taps of one position that fall inside the source, and where the first of them falls.
struct Reach {
  int first_tap;
  int taps;
  int source;
};

// One direction of a convolution, seen from the tensor that a pass writes. The data gradient is
// transposed: it writes the input, and its taps walk backwards through dy.
struct Axis {
  int positions;
  int source_size;
  int window;
  int stride;
  int pad;
  bool transposed = false;

  // Positions this far apart use the same taps, away from the edges,
  int period() const { return transposed ? stride : 1; }
  // and their sources are this far apart.
  int source_per_period() const { return transposed ? 1 : stride; }
  int source_per_tap() const { return transposed ? -1 : 1; }

  Reach reach(int position) const {
    Reach found{};
    if (transposed) {
      found.source = std::min((position + pad) / stride, source_size - 1);
      found.first_tap = position + pad - found.source * stride;
      found.taps = std::min(found.source + 1, ceil_div(window - found.first_tap, stride));
    } else {
      const int start = position * stride - pad;
      found.source = std::max(start, 0);
      found.first_tap = found.source - start;
      found.taps = std::min(window, source_size - start) - found.first_tap;
    }
    return found.taps > 0 ? found : Reach{};
  }

  // No position from `position` on reads before this,
  int first_source(int position) const {
    const int first = transposed ? (position + pad - window + 1) / stride : position * stride - pad;
    return std::clamp(first, 0, source_size - 1);
  }
  // and none before `position` reads this far.
  int end_source(int position) const {
    const int end =
        transposed ? (position - 1 + pad) / stride + 1 : (position - 1) * stride - pad + window;
    return std::clamp(end, 1, source_size);
  }
  int most_sources(int count) const {
    return std::min(source_size, (count - 1) * source_per_period() + window + 1);
  }
};

// A convolution as a sum over taps of dot products of `depth` values.
//
// With few channels a dot product would be too short. A whole row of the window then counts as one
// tap, since its values are contiguous, and the source is copied with its padding written out.
struct Geometry {
  Axis y;
  Axis x;
  int channels;  // of the source
  int depth = channels;
  int row_values = x.source_size * channels;
  bool is_folded = false;
  int margin = 0;  // zeros before each row of a folded copy
  int padded_row_values = row_values;

  static Geometry forward(const ConvShape& shape, const Multiplier& multiplier) {
    const ConvWindow& window = shape.window;
    Geometry geometry{
        {shape.out_height(), shape.height, window.height, window.stride_y, window.pad_y},
        {shape.out_width(), shape.width, window.width, window.stride_x, window.pad_x},
        shape.channels};
    if (shape.channels >= 8 && shape.channels % multiplier.values_per_word() == 0) return geometry;
    const int padded_width = shape.width + 2 * window.pad_x;
    geometry.x = {shape.out_width(), padded_width, 1, window.stride_x, 0};
    geometry.depth = window.width * shape.channels;
    geometry.is_folded = true;
    geometry.margin = window.pad_x * shape.channels;
    geometry.padded_row_values = padded_width * shape.channels + multiplier.lanes;
    return geometry;
  }

  static Geometry transposed(const ConvShape& shape) {
    const ConvWindow& window = shape.window;
    return {{shape.height, shape.out_height(), window.height, window.stride_y, window.pad_y, true},
            {shape.width, shape.out_width(), window.width, window.stride_x, window.pad_x, true},
            shape.filters};
  }

  int taps() const { return y.window * x.window; }
};

// Cuts a batch into blocks that stay in L2: a few whole images, or a band of rows of one.
class Blocks {
 public:
  Blocks(int images, int rows, int64_t row_bytes, int wanted) : images_(images), rows_(rows) {
    constexpr int64_t block_bytes = 320 << 10;
    const int64_t image_bytes = rows * row_bytes;
    const int fitting = std::max<int64_t>(1, std::min<int64_t>(block_bytes / image_bytes, images));
    groups_ = std::clamp(wanted, ceil_div(images, fitting), images);
    const int64_t bands =
        std::max<int64_t>(ceil_div(image_bytes, block_bytes), ceil_div(wanted, groups_));
    bands_ = std::min<int64_t>(bands, rows);
  }

  int count() const { return groups_ * bands_; }
  Part images(int block) const { return {images_, groups_, block / bands_}; }
  Part rows(int block) const { return {rows_, bands_, block % bands_}; }
  int most_images() const { return ceil_div(images_, groups_); }
  int most_rows() const { return ceil_div(rows_, bands_); }

 private:
  int images_;
  int rows_;
  int groups_;
  int bands_;
};

}  // namespace paraph::matmul
