#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>

#include "kernels/device/swizzle.h"

namespace paraph::emulator {

// What the emulator keeps in a CUtensorMap. Axes beyond the rank have a size and a box of 1.
struct TensorLayout {
  std::byte* data;
  std::array<int64_t, 4> sizes;
  std::array<int64_t, 4> stride_bytes;
  std::array<int, 4> box;
  int rank;
  Swizzle swizzle;

  int element_bytes() const { return static_cast<int>(stride_bytes[0]); }
  int box_row_bytes() const { return box[0] * element_bytes(); }
  int box_rows() const { return box[1] * box[2] * box[3]; }
};

TensorLayout decode(const CUtensorMap& map);

}  // namespace paraph::emulator
