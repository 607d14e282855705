// The kernels that autograd itself needs. Only sums are ever large enough to be worth tuning.
#pragma once

#include "kernels/variant.h"

namespace paraph {

struct Add {
  static constexpr std::string_view name = "add";
  DType dtype;
  int64_t count;
  const void* left;
  const void* right;
  void* sum;

  Cost cost() const { return {1.0 * count, bytes_of(3 * count, dtype)}; }
};

struct Scale {
  static constexpr std::string_view name = "scale";
  DType dtype;
  int64_t count;
  const void* x;
  const void* factor;  // one wide value
  void* y;

  Cost cost() const { return {1.0 * count, bytes_of(2 * count, dtype)}; }
};

}  // namespace paraph
