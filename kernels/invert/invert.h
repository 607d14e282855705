// Grey values turned over, so that ink and paper trade places.
#pragma once

#include "kernels/variant.h"

namespace paraph {

// y = white - x. With a white of zero it is its own backward pass.
struct Invert {
  static constexpr std::string_view name = "invert";
  DType dtype;
  int64_t count;
  float white;
  const void* x;
  void* y;

  Cost cost() const { return {1.0 * count, bytes_of(2 * count, dtype)}; }
};

}  // namespace paraph
