// A dense layer without its bias: x is [rows][inputs] and weights are [outputs][inputs].
#pragma once

#include "kernels/variant.h"

namespace paraph {

struct DenseShape {
  int rows;
  int inputs;
  int outputs;

  PARAPH_HD int64_t in_count() const { return int64_t{rows} * inputs; }
  PARAPH_HD int64_t out_count() const { return int64_t{rows} * outputs; }
  PARAPH_HD int64_t weight_count() const { return int64_t{outputs} * inputs; }

  Cost cost(DType dtype, DType weight_dtype) const {
    return {2.0 * rows * weight_count(),
            bytes_of(in_count() + out_count(), dtype) + bytes_of(weight_count(), weight_dtype)};
  }
};

struct DenseForward {
  static constexpr std::string_view name = "dense_forward";
  DType dtype;
  DenseShape shape;
  const void* x;
  const void* weight;
  void* y;

  Cost cost() const { return shape.cost(dtype, dtype); }
};

struct DenseBackwardData {
  static constexpr std::string_view name = "dense_backward_data";
  DType dtype;
  DenseShape shape;
  const void* dy;
  const void* weight;
  void* dx;

  Cost cost() const { return shape.cost(dtype, dtype); }
};

struct DenseBackwardWeights {
  static constexpr std::string_view name = "dense_backward_weights";
  DType dtype;
  DenseShape shape;
  const void* x;
  const void* dy;
  void* dweight;  // wide

  Cost cost() const { return shape.cost(dtype, wide(dtype)); }
};

}  // namespace paraph
