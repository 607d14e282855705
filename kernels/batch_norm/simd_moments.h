// The last step of a batch norm's statistics on the CPU, alone or fused into a pool.
#pragma once

#include "kernels/batch_norm/batch_norm.h"

namespace paraph {

// From sums that were taken around each channel's first value.
template <class T, class Sums>
void store_moments(const BatchMoments& moments, Columns shape, const T* x, const Sums& sums,
                   const Sums& squares) {
  for (int channel = 0; channel < shape.channels; ++channel) {
    moments.store<float>(channel, shape.rows, x[channel], sums.total(channel),
                         squares.total(channel));
  }
}

}  // namespace paraph
