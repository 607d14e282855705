// Average pooling without padding.
#pragma once

#include "kernels/max_pool/max_pool.h"

namespace paraph {

struct AveragePoolForward {
  static constexpr std::string_view name = "average_pool_forward";
  DType dtype;
  PoolShape shape;
  const void* x;
  void* y;

  Cost cost() const {
    return {1.0 * shape.in_count(), bytes_of(shape.in_count() + shape.out_count(), dtype)};
  }
};

struct AveragePoolBackward {
  static constexpr std::string_view name = "average_pool_backward";
  DType dtype;
  PoolShape shape;
  const void* dy;
  void* dx;

  Cost cost() const {
    return {1.0 * shape.in_count(), bytes_of(shape.in_count() + shape.out_count(), dtype)};
  }
};

}  // namespace paraph
