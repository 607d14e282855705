// Average pooling without padding, and the neighbours that can share its pass over a large tensor.
//
// Batch norm is a line in each channel, so pool(norm(x)) = norm(pool(x)). Pooling first leaves a
// quarter of the values to normalise, and the statistics of x are summed while it is being read.
#pragma once

#include "kernels/max_pool/max_pool.h"

namespace paraph {

// The tuned rungs take this window alone. It tiles x, so no pixel is under two.
template <class Pool>
Variant<Pool> only_halving(Variant<Pool> variant) {
  variant.supports = [others = variant.supports](const Pool& pool, const DeviceInfo& device) {
    return HalvingWindow::matches(pool.shape.window) && (!others || others(pool, device));
  };
  return variant;
}

struct AveragePoolForward {
  static constexpr std::string_view name = "average_pool_forward";
  DType dtype;
  PoolShape shape;
  const void* x;
  void* y;
  BatchMoments moments;  // optional: of all of x, also the values that no window covers
  Normalization norm;    // optional, in place of `moments`: of y

  Cost cost() const {
    return {(moments.mean ? 4.0 : 1.0) * shape.in_count(),
            bytes_of(shape.in_count() + shape.out_count(), dtype)};
  }
};

// Each value of x gathers its share of dy from the windows over it. Two more steps may follow:
//   with `norm`, back through the batch norm of x;
//   with `dbias`, back through the bias and ReLU that made x.
struct AveragePoolBackward {
  static constexpr std::string_view name = "average_pool_backward";
  DType dtype;
  PoolShape shape;
  const void* dy;
  const void* x = nullptr;  // needed by either step
  NormGradient norm;
  void* dx;               // may be x itself
  void* dbias = nullptr;  // wide

  Cost cost() const {
    return {(x ? 7.0 : 1.0) * shape.in_count(),
            bytes_of((x ? 2 : 1) * shape.in_count() + shape.out_count(), dtype)};
  }
};

}  // namespace paraph
