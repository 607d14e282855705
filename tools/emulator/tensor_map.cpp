// The limits are those that cuda.h documents for the encoder.
#include "tools/emulator/tensor_map.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <string_view>

#include "tools/emulator/card.h"

namespace paraph::emulator {
namespace {

static_assert(sizeof(TensorLayout) <= sizeof(CUtensorMap));

TensorLayout layout_of(CUtensorMapDataType type, int rank, void* data, const cuuint64_t* sizes,
                       const cuuint64_t* stride_bytes, CUtensorMapSwizzle swizzle) {
  TensorLayout layout{.data = static_cast<std::byte*>(data),
                      .sizes = {1, 1, 1, 1},
                      .stride_bytes = {type == CU_TENSOR_MAP_DATA_TYPE_FLOAT32 ? 4 : 2},
                      .box = {1, 1, 1, 1},
                      .rank = rank,
                      .swizzle = static_cast<Swizzle>(swizzle)};
  std::copy_n(sizes, rank, layout.sizes.begin());
  std::copy_n(stride_bytes, rank - 1, layout.stride_bytes.begin() + 1);
  return layout;
}

bool is_between(int64_t value, int64_t least, int64_t most) {
  return least <= value && value <= most;
}

CUresult encode(CUtensorMap* map, const TensorLayout& layout) {
  bool is_valid =
      reinterpret_cast<uintptr_t>(layout.data) % 16 == 0 && layout.box_row_bytes() % 16 == 0;
  for (int axis = 0; axis < layout.rank; ++axis) {
    const int64_t stride = layout.stride_bytes[axis];
    is_valid &= is_between(layout.sizes[axis], 1, int64_t{1} << 32);
    is_valid &= is_between(layout.box[axis], 1, 256);
    is_valid &= axis == 0 || (stride % 16 == 0 && is_between(stride, 0, (int64_t{1} << 40) - 1));
  }
  const bool is_swizzled = layout.swizzle != Swizzle::none;
  if (!is_valid || (is_swizzled && layout.box_row_bytes() > row_bytes(layout.swizzle))) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  // The driver also takes rows shorter than their swizzle, whose layout is not emulated.
  const bool has_short_rows = is_swizzled && layout.box_row_bytes() < row_bytes(layout.swizzle);
  if (has_short_rows || card().compute_capability < 90) return CUDA_ERROR_NOT_SUPPORTED;
  std::memcpy(map, &layout, sizeof(layout));
  return CUDA_SUCCESS;
}

}  // namespace

TensorLayout decode(const CUtensorMap& map) {
  TensorLayout layout;
  std::memcpy(&layout, &map, sizeof(layout));
  return layout;
}

}  // namespace paraph::emulator

using namespace paraph::emulator;

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* data, const cuuint64_t* sizes, const cuuint64_t* stride_bytes,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  if (!is_between(rank, 2, 4) || std::count(steps, steps + rank, 1) != rank) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  TensorLayout layout = layout_of(type, rank, data, sizes, stride_bytes, swizzle);
  std::copy_n(box, rank, layout.box.begin());
  return encode(map, layout);
}

// New enough that no caller patches the bits of a tensor map.
cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned,
                                             unsigned long long) {
  const std::string_view name = symbol;
  *function = nullptr;
  if (name == "cuTensorMapEncodeTiled") *function = reinterpret_cast<void*>(cuTensorMapEncodeTiled);
  return cudaSuccess;
}
