// Convolution. Images are [images][height][width][channels] and weights are
// [filters][window.height][window.width][channels], so that every dot product runs along channels.
#pragma once

#include "kernels/variant.h"

namespace paraph {

struct ConvWindow {
  int height = 1;
  int width = 1;
  int stride_y = 1;
  int stride_x = 1;
  int pad_y = 0;
  int pad_x = 0;

  bool operator==(const ConvWindow&) const = default;
};

constexpr ConvWindow square_window(int size, int stride = 1, int pad = 0) {
  return {size, size, stride, stride, pad, pad};
}

struct ConvShape {
  int images;
  int height;
  int width;
  int channels;
  int filters;
  ConvWindow window;

  PARAPH_HD int out_height() const {
    return (height + 2 * window.pad_y - window.height) / window.stride_y + 1;
  }
  PARAPH_HD int out_width() const {
    return (width + 2 * window.pad_x - window.width) / window.stride_x + 1;
  }
  PARAPH_HD int taps() const { return window.height * window.width; }
  PARAPH_HD int64_t in_pixels() const { return int64_t{images} * height * width; }
  PARAPH_HD int64_t out_pixels() const { return int64_t{images} * out_height() * out_width(); }
  PARAPH_HD int64_t in_count() const { return in_pixels() * channels; }
  PARAPH_HD int64_t out_count() const { return out_pixels() * filters; }
  PARAPH_HD int64_t weight_count() const { return int64_t{filters} * taps() * channels; }

  // The same for all three passes.
  Cost cost(DType dtype) const {
    return {2.0 * out_pixels() * weight_count(),
            bytes_of(in_count() + out_count() + weight_count(), dtype)};
  }
};

// y = relu(conv(x, weight) + bias), with the bias and the ReLU optional.
struct ConvForward {
  static constexpr std::string_view name = "conv_forward";
  DType dtype;
  ConvShape shape;
  bool relu = false;
  const void* x;
  const void* weight;
  const void* bias = nullptr;  // wide
  void* y;

  Cost cost() const { return shape.cost(dtype); }
};

// With `x` and `dbias`, the gradient goes on through the ReLU and the bias that made x: dx is zero
// where x is not positive, and dbias is its sum for each channel.
struct ConvBackwardData {
  static constexpr std::string_view name = "conv_backward_data";
  DType dtype;
  ConvShape shape;
  const void* dy;
  const void* weight;
  const void* x = nullptr;
  void* dx;               // may be x itself
  void* dbias = nullptr;  // wide

  Cost cost() const {
    const Cost product = shape.cost(dtype);
    return {product.flops, product.bytes + (x ? bytes_of(shape.in_count(), dtype) : 0)};
  }
};

struct ConvBackwardWeights {
  static constexpr std::string_view name = "conv_backward_weights";
  DType dtype;
  ConvShape shape;
  const void* x;
  const void* dy;
  void* dweight;  // wide

  Cost cost() const { return shape.cost(dtype); }
};

}  // namespace paraph
