// A network's first block in one kernel: an unpadded 3x3 convolution of a one-channel image, bias,
// ReLU, the statistics for a batch norm, and an average pool by 2x2.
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
// A cell is the square of activations that one pooled value averages, and a patch the pixels under
// it.
constexpr int stem_cell_side = 2;
constexpr int stem_cell_pixels = stem_cell_side * stem_cell_side;
constexpr int stem_patch_side = stem_cell_side + stem_side - 1;

struct StemShape {
  int images;
  int height;  // of the image: even, as is the width
  int width;
  int channels;  // of the output

  PARAPH_HD int conv_height() const { return height - stem_side + 1; }
  PARAPH_HD int conv_width() const { return width - stem_side + 1; }
  PARAPH_HD int out_height() const { return conv_height() / stem_cell_side; }
  PARAPH_HD int out_width() const { return conv_width() / stem_cell_side; }
  PARAPH_HD int conv_pixels() const { return images * conv_height() * conv_width(); }
  PARAPH_HD int64_t in_count() const { return int64_t{images} * height * width; }
  PARAPH_HD int64_t out_count() const {
    return int64_t{images} * out_height() * out_width() * channels;
  }

  Cost cost(DType dtype, double flops_per_activation) const {
    return {flops_per_activation * conv_pixels() * channels,
            bytes_of(in_count() + out_count(), dtype)};
  }
};

// What both directions make the activations from.
struct StemConv {
  const void* x;
  const void* weight;  // [channels][3][3]
  const void* bias;    // wide

  template <class T>
  PARAPH_HD Wide<T> pixel_under(const StemShape& shape, const Position& at, int tap) const {
    return as<T>(x)[index_of({at.image, at.y + tap / stem_side, at.x + tap % stem_side, 0},
                             shape.height, shape.width, 1)];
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

struct StemForward {
  static constexpr std::string_view name = "stem_forward";
  DType dtype;
  StemShape shape;
  StemConv conv;
  void* y;
  BatchMoments moments;  // optional: of the activations

  // The sums for the statistics are taken around a channel's first activation.
  template <class T>
  PARAPH_HD Wide<T> pivot(int channel) const {
    return conv.activation<T>(shape, {0, 0, 0, channel});
  }

  Cost cost() const { return shape.cost(dtype, 2 * stem_taps + 5); }
};

// The gradient of one channel's convolution from that of its cell, through pool, norm and ReLU.
// `activation` need not have been rectified.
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
  void* dweight;  // wide
  void* dbias;    // wide

  template <class Real>
  PARAPH_HD StemGradient<Real> of_channel(int channel) const {
    const auto through_norm = norm.of_channel<Real>(channel, shape.conv_pixels());
    return {through_norm.scale / stem_cell_pixels, through_norm.slope, through_norm(0, 0)};
  }

  template <class Real>
  PARAPH_HD void store(int channel, const double (&totals)[sums]) const {
    for (int tap = 0; tap < stem_taps; ++tap) {
      as<Real>(dweight)[channel * stem_taps + tap] = Real(totals[tap]);
    }
    as<Real>(dbias)[channel] = Real(totals[stem_taps]);
  }

  Cost cost() const { return shape.cost(dtype, 4 * stem_taps + 7); }
};

}  // namespace paraph
