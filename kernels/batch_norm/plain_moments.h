#pragma once

#include "kernels/batch_norm/batch_norm.h"

namespace paraph {

// The definition of a channel's statistics, for every `plain` kernel that takes them.
template <class T>
PARAPH_HD void store_channel_moments(const T* x, Columns shape, int channel,
                                     const BatchMoments& moments) {
  const double pivot = x[channel];
  double sum = 0;
  double squares = 0;
  for (int64_t index = channel; index < shape.count(); index += shape.channels) {
    const double offset = x[index] - pivot;
    sum += offset;
    squares += offset * offset;
  }
  moments.store<Wide<T>>(channel, shape.rows, pivot, sum, squares);
}

}  // namespace paraph
