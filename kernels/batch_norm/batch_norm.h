// Batch normalisation, with PyTorch's conventions. Everything that is per channel is wide.
#pragma once

#include <cmath>

#include "kernels/device/columns.h"
#include "kernels/dropout/dropout.h"
#include "kernels/variant.h"

namespace paraph {

constexpr double batch_norm_epsilon = 1e-5;
constexpr double batch_norm_momentum = 0.1;

// Where the statistics of a batch go.
struct BatchMoments {
  void* mean = nullptr;
  void* variance = nullptr;
  void* running_mean = nullptr;
  void* running_variance = nullptr;

  // Finishes one channel from the sums of (x - pivot) and of its square. With any pivot near the
  // mean, such as the channel's first value, the variance survives sums kept in f32.
  template <class Real>
  PARAPH_HD void store(int channel, double rows, double pivot, double sum, double squares) const {
    const double offset = sum / rows;
    const double difference = squares / rows - offset * offset;
    const double spread = difference < 0 ? 0 : difference;
    as<Real>(mean)[channel] = Real(pivot + offset);
    as<Real>(variance)[channel] = Real(spread);
    const double unbiased = rows > 1 ? spread * rows / (rows - 1) : spread;
    Real& kept_mean = as<Real>(running_mean)[channel];
    Real& kept_variance = as<Real>(running_variance)[channel];
    kept_mean += Real(batch_norm_momentum * (pivot + offset - kept_mean));
    kept_variance += Real(batch_norm_momentum * (unbiased - kept_variance));
  }
};

// y = (x - mean) * scale + beta for one channel.
template <class Real>
struct ChannelNormalizer {
  Real mean;
  Real scale;
  Real beta;

  PARAPH_HD Real operator()(Real x) const { return (x - mean) * scale + beta; }
};

// dx = scale * dy + slope * (x - mean) + shift for one channel. The last two terms are the gradient
// that reaches x through the batch's variance and mean.
template <class Real>
struct ChannelGradient {
  Real mean;
  Real scale;
  Real slope;
  Real shift;

  PARAPH_HD Real operator()(Real dy, Real x) const {
    return scale * dy + slope * (x - mean) + shift;
  }
};

template <class Real>
PARAPH_HD Real inverse_deviation(Real variance) {
  return 1 / std::sqrt(variance + Real(batch_norm_epsilon));
}

// What the forward pass needs. In inference it is all known beforehand, so a pool can apply it to
// the values that it stores. Left empty, it changes nothing.
struct Normalization {
  const void* mean = nullptr;
  const void* variance = nullptr;
  const void* gamma = nullptr;
  const void* beta = nullptr;

  template <class Real>
  PARAPH_HD ChannelNormalizer<Real> of_channel(int channel) const {
    if (!mean) return {0, 1, 0};
    return {as<Real>(mean)[channel],
            as<Real>(gamma)[channel] * inverse_deviation(as<Real>(variance)[channel]),
            as<Real>(beta)[channel]};
  }
};

// What the gradient of the input needs.
struct NormGradient {
  const void* mean = nullptr;
  const void* variance = nullptr;
  const void* gamma = nullptr;
  const void* dgamma = nullptr;
  const void* dbeta = nullptr;

  template <class Real>
  PARAPH_HD ChannelGradient<Real> of_channel(int channel, int64_t rows) const {
    const Real inverse = inverse_deviation(as<Real>(variance)[channel]);
    const Real scale = as<Real>(gamma)[channel] * inverse;
    const Real share = scale / Real(rows);
    return {as<Real>(mean)[channel], scale, -share * inverse * as<Real>(dgamma)[channel],
            -share * as<Real>(dbeta)[channel]};
  }
};

struct BatchNormStatistics {
  static constexpr std::string_view name = "batch_norm_statistics";
  DType dtype;
  Columns shape;
  const void* x;
  BatchMoments moments;

  Cost cost() const { return {3.0 * shape.count(), bytes_of(shape.count(), dtype)}; }
};

// The mean and variance are the batch's in training and the running ones in inference.
struct BatchNormForward {
  static constexpr std::string_view name = "batch_norm_forward";
  DType dtype;
  Columns shape;
  const void* x;
  const void* mean;
  const void* variance;
  const void* gamma;
  const void* beta;
  DropoutMask dropout;  // optional: of y
  void* y;

  template <class Real>
  PARAPH_HD ChannelNormalizer<Real> of_channel(int channel) const {
    return Normalization{mean, variance, gamma, beta}.of_channel<Real>(channel);
  }

  Cost cost() const { return {3.0 * shape.count(), bytes_of(2 * shape.count(), dtype)}; }
};

// dbeta = sum of dy; dgamma = sum of dy * (x - mean), times the inverse deviation.
// With a `dropout`, dy first goes back through it, and is left in `kept_dy` for the kernel after.
struct BatchNormBackwardWeights {
  static constexpr std::string_view name = "batch_norm_backward_weights";
  DType dtype;
  Columns shape;
  const void* x;
  const void* dy;
  const void* mean;
  const void* variance;
  void* dgamma;
  void* dbeta;
  DropoutMask dropout;
  void* kept_dy = nullptr;  // may be dy itself

  template <class Real>
  PARAPH_HD void store(int channel, double sum, double centred_sum) const {
    as<Real>(dbeta)[channel] = Real(sum);
    as<Real>(dgamma)[channel] = Real(centred_sum) * inverse_deviation(as<Real>(variance)[channel]);
  }

  Cost cost() const {
    return {4.0 * shape.count(), bytes_of((kept_dy ? 3 : 2) * shape.count(), dtype)};
  }
};

struct BatchNormBackwardData {
  static constexpr std::string_view name = "batch_norm_backward_data";
  DType dtype;
  Columns shape;
  const void* x;
  const void* dy;
  NormGradient norm;
  void* dx;

  Cost cost() const { return {5.0 * shape.count(), bytes_of(3 * shape.count(), dtype)}; }
};

}  // namespace paraph
