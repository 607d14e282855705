// Rows picked by index, so that a sample encoded once can stand in many pairs.
#pragma once

#include "kernels/variant.h"

namespace paraph {

struct GatherShape {
  int rows;
  int picks;
  int row_length;

  PARAPH_HD int64_t in_count() const { return int64_t{rows} * row_length; }
  PARAPH_HD int64_t out_count() const { return int64_t{picks} * row_length; }
  // The host never sees the indices. One that names no row gives zeros, and can pad a batch.
  PARAPH_HD bool has_row(int32_t index) const { return index >= 0 && index < rows; }
};

struct GatherForward {
  static constexpr std::string_view name = "gather_forward";
  DType dtype;
  GatherShape shape;
  const void* x;
  const int32_t* indices;
  void* y;

  Cost cost() const { return {0, bytes_of(2 * shape.out_count(), dtype)}; }
};

// Each row of dx looks for its picks and adds them up in order, so no atomics are needed.
struct GatherBackward {
  static constexpr std::string_view name = "gather_backward";
  DType dtype;
  GatherShape shape;
  const void* dy;
  const int32_t* indices;
  void* dx;

  Cost cost() const {
    return {1.0 * shape.out_count(), bytes_of(shape.in_count() + shape.out_count(), dtype)};
  }
};

}  // namespace paraph
