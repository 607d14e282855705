// What the backward pass of any tiled pool does with the gradient that a pixel has gathered.
#pragma once

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/max_pool/tiled.cuh"

namespace paraph {

// Takes it on through the batch norm and the ReLU, and sums the bias gradient.
template <class T, bool with_norm, class Pool>
class FusedSteps {
 public:
  __device__ explicit FusedSteps(const Pool& pool) : pool_(pool) {
    if constexpr (with_norm) {
      share_channel_constants<T>(through_norm_, [&](int channel) {
        return pool.norm.template of_channel<float>(channel, pool.shape.in_pixels());
      });
    }
  }

  __device__ Pack<T> load_x(int index) const {
    return pool_.x ? load_pack<T>(pool_.x, index) : Pack<T>{};
  }

  __device__ void store_dx(int index, const float (&gathered)[pack_size<T>], const Pack<T>& x) {
    const auto dx = Pack<T>::of([&](int lane) {
      float gradient = gathered[lane];
      if constexpr (with_norm) gradient = through_norm_[lane](gradient, x[lane]);
      if (pool_.dbias && (with_norm || pool_.x)) gradient = rectify_gradient(gradient, x[lane]);
      sums[0][lane] += gradient;
      return gradient;
    });
    store_pack(pool_.dx, index, dx);
  }

  float sums[1][pack_size<T>] = {};

 private:
  const Pool& pool_;
  ChannelGradient<float> through_norm_[pack_size<T>];
};

}  // namespace paraph
