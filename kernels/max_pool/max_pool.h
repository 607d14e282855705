// Max pooling without padding, and the neighbours that can share its pass over a large tensor.
//
// Batch norm is monotonic in each channel, so pool(norm(x)) = norm(pool(x)) if channels with a
// negative gamma take their minimum. Pooling first leaves a quarter of the values to normalise, and
// the statistics of x are summed while it is being read anyway.
#pragma once

#include "kernels/batch_norm/batch_norm.h"
#include "kernels/variant.h"

namespace paraph {

struct PoolWindow {
  int height;
  int width;
  int stride_y;
  int stride_x;

  PARAPH_HD int taps() const { return height * width; }
  bool operator==(const PoolWindow&) const = default;
};

// Stands in for a square PoolWindow of stride 2, so that the loops over it unroll.
template <int side>
struct FixedWindow {
  static constexpr int height = side;
  static constexpr int width = side;
  static constexpr int stride_y = 2;
  static constexpr int stride_x = 2;
  static constexpr int taps = height * width;

  static bool matches(const PoolWindow& window) {
    return window == PoolWindow{height, width, stride_y, stride_x};
  }
};

using HalvingWindow = FixedWindow<2>;
using OverlappingWindow = FixedWindow<3>;

// A byte names the tap that won a window. This bit is set in it if a dropout then dropped the
// value, or a ReLU had shut it: no tap matches such a byte, so the backward pass needs neither the
// dropout's mask nor the ReLU's output.
constexpr int dropped_bit = 128;

struct PoolShape {
  int images;
  int height;
  int width;
  int channels;
  PoolWindow window;

  PARAPH_HD int out_height() const { return (height - window.height) / window.stride_y + 1; }
  PARAPH_HD int out_width() const { return (width - window.width) / window.stride_x + 1; }
  PARAPH_HD int in_pixels() const { return images * height * width; }
  PARAPH_HD int out_pixels() const { return images * out_height() * out_width(); }
  PARAPH_HD int64_t in_count() const { return int64_t{in_pixels()} * channels; }
  PARAPH_HD int64_t out_count() const { return int64_t{out_pixels()} * channels; }
};

// The first of equal values wins, reading the window row by row.
struct MaxPoolForward {
  static constexpr std::string_view name = "max_pool_forward";
  DType dtype;
  PoolShape shape;
  bool follows_relu = false;  // with no norm: a winner that is not positive is marked as dropped
  const void* x;
  const void* gamma = nullptr;  // wide; where it is negative the minimum wins
  DropoutMask dropout;          // optional: of y
  void* y;
  uint8_t* winners = nullptr;  // row * window.width + column, laid out like y
  BatchMoments moments;        // optional: of all of x, also the values that no window covers
  Normalization norm;          // optional, in place of `moments`: of y, before any dropout

  Cost cost() const {
    return {1.0 * shape.out_count() * shape.window.height * shape.window.width,
            bytes_of(shape.in_count() + shape.out_count(), dtype) +
                (winners ? bytes_of(shape.out_count(), DType::bytes) : 0)};
  }
};

// Each value of x gathers dy from the windows that it won. Two more steps may follow:
//   with `norm`, back through the batch norm of x;
//   with `dbias`, back through the bias and ReLU that made x.
// The first needs x. So does the second, unless the forward pass had `follows_relu`.
struct MaxPoolBackward {
  static constexpr std::string_view name = "max_pool_backward";
  DType dtype;
  PoolShape shape;
  const void* dy;
  double kept_scale = 1;  // of the forward pass's dropout
  const uint8_t* winners;
  const void* x = nullptr;
  NormGradient norm;
  void* dx;               // may be x itself
  void* dbias = nullptr;  // wide

  Cost cost() const {
    return {(x ? 8.0 : 2.0) * shape.in_count(),
            bytes_of((x ? 2 : 1) * shape.in_count() + shape.out_count(), dtype) +
                bytes_of(shape.out_count(), DType::bytes)};
  }
};

}  // namespace paraph
