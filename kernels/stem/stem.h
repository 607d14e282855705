// A network's first block in one kernel: an unpadded 3x3 convolution of a one-channel image, bias,
// ReLU, the statistics for a batch norm, and a pool.
//
// The convolution's output would be the largest tensor of the step, dozens of times the size of the
// image. Nine multiplications make one of its values again sooner than memory can deliver it, so it
// is never stored, and neither is its gradient.
#pragma once

#include "kernels/batch_norm/batch_norm.h"
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/device/pixel.h"

namespace paraph {

constexpr int stem_side = 3;
constexpr int stem_taps = stem_side * stem_side;
// A cell is the square of activations from one pooled value's first to the next one's.
constexpr int stem_cell_side = 2;
constexpr int stem_cell_pixels = stem_cell_side * stem_cell_side;

// The two ways in which stems shrink an image.
enum class StemPool {
  average,  // the convolution has stride 1, and a pooled value is the average of a cell
  max       // it has stride 2, and a window of 3x3 reaches one activation into the next cells
};

PARAPH_HD constexpr int conv_stride(StemPool pool) { return pool == StemPool::max ? 2 : 1; }
PARAPH_HD constexpr int window_side(StemPool pool) { return pool == StemPool::max ? 3 : 2; }
// Of the pixels under one window.
PARAPH_HD constexpr int patch_side(StemPool pool) {
  return (window_side(pool) - 1) * conv_stride(pool) + stem_side;
}

struct StemShape {
  int images;
  int height;  // of the image
  int width;
  int channels;  // of the output
  StemPool pool = StemPool::average;

  PARAPH_HD int conv_height() const { return convolved(height); }
  PARAPH_HD int conv_width() const { return convolved(width); }
  PARAPH_HD int out_height() const { return conv_height() / stem_cell_side; }
  PARAPH_HD int out_width() const { return conv_width() / stem_cell_side; }
  PARAPH_HD int conv_pixels() const { return images * conv_height() * conv_width(); }
  PARAPH_HD int64_t in_count() const { return int64_t{images} * height * width; }
  PARAPH_HD int64_t out_count() const {
    return int64_t{images} * out_height() * out_width() * channels;
  }

  // What every rung assumes: pixels load in pairs, and the windows leave no activation out.
  bool is_regular() const {
    const auto is_covered = [&](int side) {
      return (side - window_side(pool)) % stem_cell_side == 0;
    };
    return width % 2 == 0 && is_covered(conv_height()) && is_covered(conv_width());
  }

  Cost cost(DType dtype, double flops_per_activation, bool with_winners) const {
    return {flops_per_activation * conv_pixels() * channels,
            bytes_of(in_count() + out_count(), dtype) +
                (with_winners ? bytes_of(out_count(), DType::bytes) : 0)};
  }

 private:
  PARAPH_HD int convolved(int side) const { return (side - stem_side) / conv_stride(pool) + 1; }
};

template <class Kernel>
Variant<Kernel> only_averaging(Variant<Kernel> variant) {
  variant.supports = [others = variant.supports](const Kernel& op, const DeviceInfo& device) {
    return op.shape.pool == StemPool::average && others(op, device);
  };
  return variant;
}

// What both directions make the activations from.
struct StemConv {
  const void* x;
  const void* weight;  // [channels][3][3]
  const void* bias;    // wide

  template <class T>
  PARAPH_HD Wide<T> pixel_under(const StemShape& shape, const Position& at, int tap) const {
    const int stride = conv_stride(shape.pool);
    const Position in{at.image, at.y * stride + tap / stem_side, at.x * stride + tap % stem_side,
                      0};
    return as<T>(x)[index_of(in, shape.height, shape.width, 1)];
  }

  template <class T>
  PARAPH_HD Wide<T> activation(const StemShape& shape, const Position& at) const {
    Wide<T> sum = as<Wide<T>>(bias)[at.channel];
    for (int tap = 0; tap < stem_taps; ++tap) {
      sum += as<T>(weight)[at.channel * stem_taps + tap] * pixel_under<T>(shape, at, tap);
    }
    return rectify(sum);
  }
};

// Every variant gives the same winners only if the sums are exact: of two activations within a
// millionth of each other, either may win.
struct StemForward {
  static constexpr std::string_view name = "stem_forward";
  DType dtype;
  StemShape shape;
  StemConv conv;
  void* y;
  BatchMoments moments;  // optional: of the activations
  // Of a max pool, as in MaxPoolForward.
  const void* gamma = nullptr;
  uint8_t* winners = nullptr;

  Normalization norm;  // optional, in place of `moments` and `winners`: of y

  // The sums for the statistics are taken around a channel's first activation.
  template <class T>
  PARAPH_HD Wide<T> pivot(int channel) const {
    return conv.activation<T>(shape, {0, 0, 0, channel});
  }

  Cost cost() const { return shape.cost(dtype, 2 * stem_taps + 5, winners != nullptr); }
};

// The gradient of one channel's convolution through pool, norm and ReLU. `dy` is the sum over the
// windows that average it or that it won. `activation` need not have been rectified.
template <class Real>
struct StemGradient {
  Real scale;
  Real slope;
  Real shift;

  PARAPH_HD Real operator()(Real dy, Real activation) const {
    return rectify_gradient(slope * activation + (scale * dy + shift), activation);
  }
};

// Back through pool, batch norm and ReLU to the weights and the bias. The image gets no gradient.
struct StemBackward {
  static constexpr std::string_view name = "stem_backward";
  // For each channel: one for each tap, and then the bias's.
  static constexpr int sums = stem_taps + 1;
  DType dtype;
  StemShape shape;
  StemConv conv;
  const void* dy;
  NormGradient norm;
  void* dweight;                     // wide
  void* dbias;                       // wide
  const uint8_t* winners = nullptr;  // needed by a max pool

  template <class Real>
  PARAPH_HD StemGradient<Real> of_channel(int channel) const {
    const auto through_norm = norm.of_channel<Real>(channel, shape.conv_pixels());
    const int sharers = shape.pool == StemPool::average ? stem_cell_pixels : 1;
    return {through_norm.scale / sharers, through_norm.slope, through_norm(0, 0)};
  }

  template <class Real>
  PARAPH_HD void store(int channel, int sum, double total) const {
    (sum < stem_taps ? as<Real>(dweight)[channel * stem_taps + sum] : as<Real>(dbias)[channel]) =
        Real(total);
  }

  template <class Real>
  PARAPH_HD void store(int channel, const double (&totals)[sums]) const {
    for (int sum = 0; sum < sums; ++sum) store<Real>(channel, sum, totals[sum]);
  }

  Cost cost() const { return shape.cost(dtype, 4 * stem_taps + 7, winners != nullptr); }
};

}  // namespace paraph
