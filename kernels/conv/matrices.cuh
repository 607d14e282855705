// The matrices of an implicit GEMM. None of them is ever built: each is a rule that says where in
// a tensor an entry lies. An entry's Place is its row's plus its column's, so a kernel works out
// the side that stays fixed once, and the other once a step.
#pragma once

#include "kernels/conv/conv.h"
#include "kernels/device/divisor.h"
#include "kernels/device/pixel.h"

namespace paraph {

struct Place {
  int offset;  // in values, from the start of the tensor
  int y;       // these two only decide whether the entry is padding
  int x;

  PARAPH_HD Place operator+(const Place& other) const {
    return {offset + other.offset, y + other.y, x + other.x};
  }
};

// The y of a row or column beyond the matrix: it stays outside whatever is added to it.
constexpr int far_outside = -(1 << 29);

struct DenseMatrix {
  int rows;
  int columns;

  PARAPH_HD Place row(int index) const { return {index * columns, index < rows ? 0 : -1, 0}; }
  PARAPH_HD Place column(int index) const { return {index, index < columns ? 0 : -1, 0}; }
  PARAPH_HD static bool holds(const Place& place) { return place.y == 0; }
};

// A window sliding along one axis of an image. Tap t of position p reads start(p) + t.
struct Slide {
  int extent;
  Divisor positions;
  Divisor taps;
  int stride;
  int origin;

  PARAPH_HD int start(int position) const { return origin + position * stride; }
  PARAPH_HD bool holds(int at) const {
    return static_cast<unsigned>(at) < static_cast<unsigned>(extent);
  }
};

// What im2col would write: a row for each position of the window, a column for each tap and
// channel.
struct WindowMatrix {
  int images;
  Slide down;
  Slide across;
  Divisor channels;

  PARAPH_HD int taps() const { return down.taps.value() * across.taps.value(); }
  PARAPH_HD int rows() const { return images * down.positions.value() * across.positions.value(); }
  PARAPH_HD int columns() const { return taps() * channels.value(); }

  // The first tap of a row's window, which may lie in the padding.
  PARAPH_HD Position corner(int row) const {
    const auto [line, x] = across.positions.divide(row);
    const auto [image, y] = down.positions.divide(line);
    return {image, down.start(y), across.start(x), 0};
  }
  PARAPH_HD int pixel_of(const Position& at) const {
    return (at.image * down.extent + at.y) * across.extent + at.x;
  }
  // Where a column lies from its window's corner.
  PARAPH_HD Position tap(int column) const {
    const auto [index, channel] = channels.divide(column);
    const auto [y, x] = across.taps.divide(index);
    return {0, y, x, channel};
  }

  PARAPH_HD Place row(int index) const { return place_of(corner(index), index < rows()); }
  PARAPH_HD Place column(int index) const { return place_of(tap(index), index < columns()); }
  PARAPH_HD Place place_of(const Position& at, bool exists) const {
    return {pixel_of(at) * channels.value() + at.channel, exists ? at.y : far_outside, at.x};
  }
  PARAPH_HD bool holds(const Place& place) const {
    return down.holds(place.y) && across.holds(place.x);
  }
};

// The weights as the data gradient reads them: a row for each tap and filter, a column for each
// channel. Taps are taken backwards from `last_tap`, a stride apart.
struct MirroredWeights {
  int rows;
  int channels;
  Divisor filters;
  Divisor taps_across;
  int filter_size;
  int last_tap;
  int tap_step_down;
  int tap_step_across;

  PARAPH_HD Place row(int index) const {
    const auto [count, filter] = filters.divide(index);
    const auto [y, x] = taps_across.divide(count);
    const int tap = last_tap - y * tap_step_down - x * tap_step_across;
    return {filter * filter_size + tap * channels, index < rows ? 0 : -1, 0};
  }
  PARAPH_HD Place column(int index) const { return {index, index < channels ? 0 : -1, 0}; }
  PARAPH_HD static bool holds(const Place& place) { return place.y == 0; }
};

// Whether every pixel is a whole number of the 16-byte chunks of bf16 that feed tensor cores.
inline bool moves_in_chunks(const ConvShape& shape, DType dtype) {
  return dtype == DType::bf16 && shape.channels % 8 == 0 && shape.filters % 8 == 0;
}

// The windows over x that the forward pass and the weight gradient read.
inline WindowMatrix input_windows(const ConvShape& shape) {
  const ConvWindow& window = shape.window;
  return {shape.images,
          {shape.height, Divisor(shape.out_height()), Divisor(window.height), window.stride_y,
           -window.pad_y},
          {shape.width, Divisor(shape.out_width()), Divisor(window.width), window.stride_x,
           -window.pad_x},
          Divisor(shape.channels)};
}

// With a stride, an input pixel meets only every stride-th tap, and which ones depends on its
// phase: its coordinates modulo the stride. So the data gradient of one phase is a convolution of
// stride 1 over dy with those taps mirrored, and multiplies no inserted zeros.
struct Phase {
  WindowMatrix dy;
  MirroredWeights weights;
  WindowMatrix dx;  // a window of one tap that visits the phase's pixels
};

// `phase_y` and `phase_x` are below the stride and inside the image.
inline Phase phase_of(const ConvShape& shape, int phase_y, int phase_x) {
  struct Axis {
    int taps;  // none, if the stride is longer than the window
    int last_tap;
    Slide over_dy;
    Slide over_dx;
  };
  const auto axis = [](int phase, int extent, int out_extent, int window, int stride, int pad) {
    const int first_tap = (phase + pad) % stride;
    const int taps = ceil_div(window - first_tap, stride);
    const Divisor positions(ceil_div(extent - phase, stride));
    return Axis{taps,
                first_tap + (taps - 1) * stride,
                {out_extent, positions, Divisor(taps > 0 ? taps : 1), 1,
                 (phase + pad) / stride - (taps - 1)},
                {extent, positions, Divisor(1), stride, phase}};
  };
  const ConvWindow& window = shape.window;
  const Axis down =
      axis(phase_y, shape.height, shape.out_height(), window.height, window.stride_y, window.pad_y);
  const Axis across =
      axis(phase_x, shape.width, shape.out_width(), window.width, window.stride_x, window.pad_x);
  return {{shape.images, down.over_dy, across.over_dy, Divisor(shape.filters)},
          {.rows = down.taps * across.taps * shape.filters,
           .channels = shape.channels,
           .filters = Divisor(shape.filters),
           .taps_across = across.over_dy.taps,
           .filter_size = shape.taps() * shape.channels,
           .last_tap = down.last_tap * window.width + across.last_tap,
           .tap_step_down = window.stride_y * window.width,
           .tap_step_across = window.stride_x},
          {shape.images, down.over_dx, across.over_dx, Divisor(shape.channels)}};
}

}  // namespace paraph
