#pragma once

#include "kernels/stem/stem.h"

namespace paraph {

// The `Finish` of the stem's statistics (see column_sums.cuh).
template <class T>
struct StoreStemMoments {
  static constexpr int count = 2;
  StemForward op;

  PARAPH_HD bool wanted() const { return op.moments.mean != nullptr; }

  __device__ void operator()(int channel, const double (&totals)[count]) const {
    op.moments.store<float>(channel, op.shape.conv_pixels(), op.pivot<T>(channel), totals[0],
                            totals[1]);
  }
};

}  // namespace paraph
