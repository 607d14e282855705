// What a data gradient on CUDA needs to go on through a ReLU and its bias. Each part of the pixels
// leaves its own sums for the bias in the workspace, and a second launch adds them in a fixed
// order.
#pragma once

#include "kernels/conv/conv.h"
#include "kernels/device/column_sums.cuh"

namespace paraph {

struct ReluMask {
  const void* x = nullptr;  // null: there is no mask
  float* partials = nullptr;
  int parts = 0;

  static size_t workspace_bytes(const ConvBackwardData& conv, int parts) {
    return conv.x != nullptr ? sizeof(float) * conv.shape.channels * parts : 0;
  }

  __device__ float& sum_of(int channel, int part) const { return partials[channel * parts + part]; }

  void add_up(const ConvBackwardData& conv, const Context& context) const {
    if (x == nullptr) return;
    launch(context, add_blocks_kernel<StoreTotal>, {dim3(conv.shape.channels), warp_lanes},
           ColumnSums<StoreTotal>{{conv.dbias}, partials}, parts);
  }
};

// rectify_gradient for a pair of bf16.
__device__ inline uint32_t rectify_gradients(uint32_t dy, uint32_t y) {
  return dy & greater_mask<bf16>(y, 0);
}

}  // namespace paraph
