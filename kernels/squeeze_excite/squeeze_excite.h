// Squeeze and excitation (Hu et al. 2018) as one kernel. For each image:
//
//   hidden = relu(reduce * mean(x) + reduce_bias)
//   gate = sigmoid(expand * hidden + expand_bias)
//   y = x * gate
//
// Only the tensors with pixels have the kernel's dtype; all the others are wide.
//
// The two dense layers are written once, as sums that a rung shares out as it likes:
// `take_sums(sums, terms, term, finish)` calls `finish(sum, total of term(sum, index))` for each.
#pragma once

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/channel_gate/channel_gate.h"
#include "kernels/sigmoid/sigmoid.h"

namespace paraph {

// The `take_sums` of a thread that works alone.
struct SerialSums {
  template <class Term, class Finish>
  PARAPH_HD void operator()(int sums, int terms, Term term, Finish finish) const {
    for (int sum = 0; sum < sums; ++sum) {
      decltype(term(0, 0)) total = 0;
      for (int index = 0; index < terms; ++index) total += term(sum, index);
      finish(sum, total);
    }
  }
};

struct SqueezeExciteForward {
  static constexpr std::string_view name = "squeeze_excite_forward";
  DType dtype;
  ImageColumns shape;
  int units;
  const void* x;
  const void* reduce;  // [units][channels]
  const void* reduce_bias;
  const void* expand;  // [channels][units]
  const void* expand_bias;
  void* mean;    // [images][channels]
  void* hidden;  // [images][units]
  void* gate;    // [images][channels]
  void* y;

  template <class Real>
  PARAPH_HD void store_mean(int64_t at, Real sum_of_x) const {
    as<Real>(mean)[at] = sum_of_x / Real(shape.pixels);
  }

  // From one image's mean to its gate.
  template <class Real, class TakeSums>
  PARAPH_HD void excite(int image, TakeSums take_sums) const {
    const int channels = shape.channels;
    const Real* means = as<Real>(mean) + image * channels;
    Real* activations = as<Real>(hidden) + image * units;
    take_sums(
        units, channels,
        [&](int unit, int channel) {
          return as<Real>(reduce)[unit * channels + channel] * means[channel];
        },
        [&](int unit, Real total) {
          activations[unit] = rectify(total + as<Real>(reduce_bias)[unit]);
        });
    take_sums(
        channels, units,
        [&](int channel, int unit) {
          return as<Real>(expand)[channel * units + unit] * activations[unit];
        },
        [&](int channel, Real total) {
          as<Real>(gate)[image * channels + channel] =
              logistic(total + as<Real>(expand_bias)[channel]);
        });
  }

  // All of it, for a rung whose `image` has `sum` and `scale`.
  template <class Image, class TakeSums>
  PARAPH_HD void run(int index, const Image& image, TakeSums take_sums) const {
    image.sum(x, nullptr, [&](int at, float total) { store_mean(at, total); });
    excite<float>(index, take_sums);
    image.scale(x, y, [&](int at) { return ChannelScale{as<float>(gate)[at], 0}; });
  }

  Cost cost() const { return {2.0 * shape.count(), bytes_of(2 * shape.count(), dtype)}; }
};

// dx = dy * gate + dmean / pixels. The gradients before the sigmoid and before the ReLU are left
// for the weights' kernel.
struct SqueezeExciteBackwardData {
  static constexpr std::string_view name = "squeeze_excite_backward_data";
  DType dtype;
  ImageColumns shape;
  int units;
  const void* dy;
  const void* x;
  const void* reduce;
  const void* expand;
  const void* hidden;
  const void* gate;
  void* dexpanded;  // [images][channels]
  void* dreduced;   // [images][units]
  void* dmean;      // [images][channels]
  void* dx;

  template <class Real>
  PARAPH_HD void store_dexpanded(int64_t at, Real sum_of_dy_times_x) const {
    as<Real>(dexpanded)[at] = logistic_gradient(sum_of_dy_times_x, as<Real>(gate)[at]);
  }

  // From one image's dexpanded back to its dmean.
  template <class Real, class TakeSums>
  PARAPH_HD void unexcite(int image, TakeSums take_sums) const {
    const int channels = shape.channels;
    const Real* of_channels = as<Real>(dexpanded) + image * channels;
    Real* of_units = as<Real>(dreduced) + image * units;
    take_sums(
        units, channels,
        [&](int unit, int channel) {
          return as<Real>(expand)[channel * units + unit] * of_channels[channel];
        },
        [&](int unit, Real total) {
          of_units[unit] = rectify_gradient(total, as<Real>(hidden)[image * units + unit]);
        });
    take_sums(
        channels, units,
        [&](int channel, int unit) {
          return as<Real>(reduce)[unit * channels + channel] * of_units[unit];
        },
        [&](int channel, Real total) { as<Real>(dmean)[image * channels + channel] = total; });
  }

  template <class Image, class TakeSums>
  PARAPH_HD void run(int index, const Image& image, TakeSums take_sums) const {
    image.sum(x, dy, [&](int at, float total) { store_dexpanded(at, total); });
    unexcite<float>(index, take_sums);
    image.scale(dy, dx, [&](int at) {
      return ChannelScale{as<float>(gate)[at],
                          as<float>(dmean)[at] / static_cast<float>(shape.pixels)};
    });
  }

  Cost cost() const { return {4.0 * shape.count(), bytes_of(3 * shape.count(), dtype)}; }
};

// One of the two dense layers, to the weights' kernel.
struct ExciteLayer {
  int inputs;
  int outputs;
  const void* x;   // [images][inputs]
  const void* dy;  // [images][outputs]
  void* dweight;
  void* dbias;

  // A bias counts as the weight of one more input, which is always 1.
  PARAPH_HD int parameters() const { return outputs * (inputs + 1); }

  template <class Real>
  PARAPH_HD Real term(int parameter, int image) const {
    const int input = parameter % (inputs + 1);
    return as<Real>(dy)[image * outputs + parameter / (inputs + 1)] *
           (input < inputs ? as<Real>(x)[image * inputs + input] : 1);
  }

  template <class Real>
  PARAPH_HD void store(int parameter, Real total) const {
    const int output = parameter / (inputs + 1);
    const int input = parameter % (inputs + 1);
    (input < inputs ? as<Real>(dweight)[output * inputs + input] : as<Real>(dbias)[output]) = total;
  }
};

// Each parameter's gradient is the sum of its terms over the images.
struct SqueezeExciteBackwardWeights {
  static constexpr std::string_view name = "squeeze_excite_backward_weights";
  DType dtype;
  int images;
  ExciteLayer reduce;
  ExciteLayer expand;

  Cost cost() const {
    const int parameters = reduce.parameters() + expand.parameters();
    const int per_image = 2 * (reduce.inputs + reduce.outputs);
    return {2.0 * images * parameters, bytes_of(parameters + images * per_image, wide(dtype))};
  }
};

}  // namespace paraph
