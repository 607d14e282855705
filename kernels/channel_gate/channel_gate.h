// Between a tensor and one value for each channel of each image. The gradient of either kernel is
// made of the two, so they serve global average pooling and channel gates in both directions.
#pragma once

#include "kernels/variant.h"

namespace paraph {

// A tensor seen as [images][pixels][channels].
struct ImageColumns {
  int images;
  int pixels;
  int channels;

  PARAPH_HD int gate_count() const { return images * channels; }
  PARAPH_HD int image_count() const { return pixels * channels; }
  PARAPH_HD int64_t count() const { return int64_t{images} * image_count(); }
  // The place in [images][channels] that goes with a place in the tensor.
  PARAPH_HD int64_t gate_of(int64_t index) const {
    return index / image_count() * channels + index % channels;
  }
};

// What the tuned rungs do to each pixel of one channel of one image.
struct ChannelScale {
  float factor;
  float offset;

  PARAPH_HD float operator()(float x) const { return x * factor + offset; }
};

// The sum over each image's pixels of x * other, or without `other` the mean of x.
struct SumPixels {
  static constexpr std::string_view name = "sum_pixels";
  DType dtype;
  ImageColumns shape;
  const void* x;
  const void* other = nullptr;
  void* sums;  // [images][channels]

  template <class T>
  PARAPH_HD void store(int64_t gate, Wide<T> total) const {
    as<T>(sums)[gate] = T(other ? total : total / Wide<T>(shape.pixels));
  }

  Cost cost() const {
    const int64_t values = (other ? 2 : 1) * shape.count();
    return {1.0 * values, bytes_of(values + shape.gate_count(), dtype)};
  }
};

// x * gate, or without `x` the gate shared out evenly among the pixels.
struct ScaleChannels {
  static constexpr std::string_view name = "scale_channels";
  DType dtype;
  ImageColumns shape;
  const void* x = nullptr;
  const void* gate;  // [images][channels]
  void* y;

  template <class T>
  PARAPH_HD ChannelScale scale_at(int64_t index) const {
    const float value = as<T>(gate)[index];
    return {value, x ? 0 : value / static_cast<float>(shape.pixels)};
  }

  Cost cost() const {
    return {1.0 * shape.count(), bytes_of((x ? 2 : 1) * shape.count() + shape.gate_count(), dtype)};
  }
};

}  // namespace paraph
