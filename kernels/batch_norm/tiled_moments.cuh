// A channel's statistics, for every `tiled` kernel that takes them.
#pragma once

#include "kernels/batch_norm/batch_norm.h"
#include "kernels/device/column_sums.cuh"

namespace paraph {

// Sums are taken around the first row of x.
template <class T>
struct StoreMoments {
  static constexpr int count = 2;
  const T* x;
  int rows;
  BatchMoments moments;

  PARAPH_HD bool wanted() const { return moments.mean != nullptr; }

  __device__ void operator()(int channel, const double (&totals)[count]) const {
    moments.store<float>(channel, rows, x[channel], totals[0], totals[1]);
  }
};

// One thread's share.
template <class T>
struct MomentSums {
  Pack<T> pivot;
  float sums[StoreMoments<T>::count][pack_size<T>] = {};

  __device__ explicit MomentSums(const void* x) : pivot(load_pack<T>(x, first_channel<T>())) {}

  __device__ void add(const Pack<T>& x) {
#pragma unroll
    for (int lane = 0; lane < pack_size<T>; ++lane) {
      const float offset = x[lane] - pivot[lane];
      sums[0][lane] += offset;
      sums[1][lane] += offset * offset;
    }
  }
};

}  // namespace paraph
