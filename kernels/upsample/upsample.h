// Resizing by nearest neighbour or bilinearly, as PyTorch does with align_corners=False.
#pragma once

#include "kernels/variant.h"

namespace paraph {

enum class Upsampling { nearest, bilinear };

// The two inputs along one axis that an output mixes. They may be the same one.
template <class Real>
struct Blend {
  int first;
  int second;
  Real second_weight;

  PARAPH_HD Real operator()(Real of_first, Real of_second) const {
    return of_first + second_weight * (of_second - of_first);
  }

  PARAPH_HD Real weight_of(int input) const {
    return (*this)(Real(input == first), Real(input == second));
  }
};

// Places are worked out in integers, so that both directions and every precision agree on them.
struct UpsampleAxis {
  static constexpr int longest = 1 << 14;
  int in;
  int out;
  Upsampling mode;

  template <class Real>
  PARAPH_HD Blend<Real> blend(int output) const {
    if (mode == Upsampling::nearest) return {output * in / out, output * in / out, 0};
    // The output's centre lies at (output + 1/2) in / out - 1/2.
    const int centre = (2 * output + 1) * in - out;
    if (centre < 0) return {0, 0, 0};
    const int first = centre / (2 * out);
    return {first, first + 1 < in ? first + 1 : first, Real(centre % (2 * out)) / Real(2 * out)};
  }

  // Only the outputs from `readers_begin(input)` up to `readers_end(input)` read that input.
  PARAPH_HD int readers_begin(int input) const {
    return outputs_before(mode == Upsampling::nearest ? input : input - 1);
  }
  PARAPH_HD int readers_end(int input) const { return outputs_before(input + 1); }

 private:
  // How many outputs have a blend that starts before `input`.
  PARAPH_HD int outputs_before(int input) const {
    if (input <= 0) return 0;
    if (input >= in) return out;
    if (mode == Upsampling::nearest) return ceil_div(input * out, in);
    return ((2 * input + 1) * out + in - 1) / (2 * in);
  }
};

struct UpsampleShape {
  int images;
  int height;
  int width;
  int channels;
  int out_height;
  int out_width;
  Upsampling mode;

  PARAPH_HD UpsampleAxis down() const { return {height, out_height, mode}; }
  PARAPH_HD UpsampleAxis across() const { return {width, out_width, mode}; }
  PARAPH_HD int64_t in_count() const { return int64_t{images} * height * width * channels; }
  PARAPH_HD int64_t out_count() const {
    return int64_t{images} * out_height * out_width * channels;
  }
};

struct UpsampleForward {
  static constexpr std::string_view name = "upsample_forward";
  DType dtype;
  UpsampleShape shape;
  const void* x;
  const void* addend = nullptr;  // laid out like y
  void* y;

  Cost cost() const {
    return {6.0 * shape.out_count(),
            bytes_of(shape.in_count() + (addend ? 2 : 1) * shape.out_count(), dtype)};
  }
};

// Each value of x gathers dy from the outputs that read it.
struct UpsampleBackward {
  static constexpr std::string_view name = "upsample_backward";
  DType dtype;
  UpsampleShape shape;
  const void* dy;
  void* dx;

  Cost cost() const {
    return {4.0 * shape.out_count(), bytes_of(shape.in_count() + shape.out_count(), dtype)};
  }
};

}  // namespace paraph
