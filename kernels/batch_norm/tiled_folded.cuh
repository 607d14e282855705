// Inference's batch norm, for every `tiled` kernel that applies it as it stores.
#pragma once

#include "kernels/batch_norm/batch_norm.h"
#include "kernels/device/column_sums.cuh"

namespace paraph {

// The constants of a thread's pack of channels. A kernel that is `folded` takes no statistics, and
// so has the registers for them; any other pays nothing.
template <class T, bool folded>
class FoldedNorm {
 public:
  __device__ explicit FoldedNorm(const Normalization& norm) {
    if constexpr (folded) {
      share_channel_constants<T>(normalize_,
                                 [&](int channel) { return norm.of_channel<float>(channel); });
    }
  }

  __device__ float operator()(int lane, float x) const { return folded ? normalize_[lane](x) : x; }

 private:
  ChannelNormalizer<float> normalize_[pack_size<T>];
};

}  // namespace paraph
