// The distances between two embeddings, each a p-norm of their difference.
#pragma once

#include <cmath>

#include "kernels/device/platform.h"

namespace paraph {

enum class Metric { manhattan = 1, euclidean = 2, minkowski = 3 };  // the value is p

// sign(difference) * |difference|^(p - 1). Times the difference it gives |difference|^p, and over
// distance^(p - 1) it gives the distance's derivative.
template <class Real>
PARAPH_HD Real signed_power(Metric metric, Real difference) {
  if (metric == Metric::manhattan) return Real(difference > 0) - Real(difference < 0);
  return metric == Metric::euclidean ? difference : difference * std::abs(difference);
}

template <class Real>
PARAPH_HD Real distance_from_powers(Metric metric, Real sum) {
  if (metric == Metric::manhattan) return sum;
  return metric == Metric::euclidean ? std::sqrt(sum) : std::cbrt(sum);
}

// What to multiply signed_power by, to turn the gradient of a distance into that of a value.
// Equal embeddings give no direction to move in: dividing by their distance would give a NaN.
template <class Real>
PARAPH_HD Real pull_of(Metric metric, Real distance, Real slope) {
  if (metric == Metric::manhattan) return slope;
  const Real divisor = metric == Metric::euclidean ? distance : distance * distance;
  return divisor == 0 ? 0 : slope / divisor;
}

// Over the channels first, first + stride and so on.
template <class Real, class T>
PARAPH_HD Real sum_of_powers(Metric metric, const T* left, const T* right, int channels,
                             int first = 0, int stride = 1) {
  Real sum = 0;
  for (int channel = first; channel < channels; channel += stride) {
    const Real difference = left[channel] - right[channel];
    sum += signed_power(metric, difference) * difference;
  }
  return sum;
}

}  // namespace paraph
