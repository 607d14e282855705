// Descriptions of global memory for Hopper's copy engine (TMA). They are made on the host, with no
// work on the stream, and a kernel takes one as `const __grid_constant__ TensorMap`.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <initializer_list>

#include "kernels/device/dtype.h"
#include "kernels/device/swizzle.h"

namespace paraph {

using TensorMap = CUtensorMap;

struct TensorAxis {
  int64_t size;
  int64_t stride;  // in elements: 1 on the first axis, a multiple of 16 bytes on the others
  int box;         // how much of this axis one copy moves, at most 256
};

// For boxes of a bf16 or f32 tensor of two to four axes, the contiguous one first. With a swizzle,
// the first axis of the box is row_bytes(swizzle) long.
TensorMap tiled_tensor_map(const void* data, DType dtype, std::initializer_list<TensorAxis> axes,
                           Swizzle swizzle);

}  // namespace paraph
