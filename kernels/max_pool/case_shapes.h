// Shapes for the cases of every pool.
#pragma once

#include <fmt/core.h>

#include "kernels/check/kernel_case.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {

constexpr PoolWindow overlapping_window{3, 3, 2, 2};

// `images` of zero takes the batch size from the caller, and marks a network's shape.
inline PoolShape sized(PoolShape shape, const Operands& operands) {
  if (shape.images == 0) shape.images = operands.images();
  return shape;
}

inline std::string label_of(const PoolShape& shape) {
  const PoolWindow& window = shape.window;
  return fmt::format("{}x{}x{}x{} window {}x{} stride {}x{}", shape.images, shape.height,
                     shape.width, shape.channels, window.height, window.width, window.stride_y,
                     window.stride_x);
}

}  // namespace paraph
