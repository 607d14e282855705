#include <fmt/core.h>

#include <stdexcept>
#include <vector>

#include "kernels/device/launch.cuh"
#include "kernels/device/tensor_map.cuh"

namespace paraph {
namespace {

// Found through the runtime, so that the program starts on a machine with no driver.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  check_cuda(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
#else
  check_cuda(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#endif
  if (function == nullptr) throw std::runtime_error(fmt::format("the driver has no {}", name));
  return reinterpret_cast<Function*>(function);
}

void check_encoding(CUresult status) {
  if (status != CUDA_SUCCESS) {
    throw std::runtime_error(
        fmt::format("CUDA: the driver rejects a tensor map (error {})", static_cast<int>(status)));
  }
}

// Drivers up to CUDA 13.1 set a bit that is wrong for tensors under 128 KB. CUTLASS clears it under
// the same conditions.
void correct_small_tensor(TensorMap& map, uint64_t tensor_bytes) {
  int driver_version = 0;
  check_cuda(cudaDriverGetVersion(&driver_version));
  if (driver_version <= 13010 && tensor_bytes < (128 << 10)) map.opaque[1] &= ~(uint64_t{1} << 21);
}

}  // namespace

TensorMap tiled_tensor_map(const void* data, DType dtype, std::initializer_list<TensorAxis> axes,
                           Swizzle swizzle) {
  static const auto encode =
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint64_t> stride_bytes;
  std::vector<cuuint32_t> box;
  uint64_t tensor_bytes = size_of(dtype);
  for (const TensorAxis& axis : axes) {
    sizes.push_back(axis.size);
    stride_bytes.push_back(axis.stride * size_of(dtype));
    box.push_back(axis.box);
    tensor_bytes += (axis.size - 1) * stride_bytes.back();
  }
  const std::vector<cuuint32_t> steps(axes.size(), 1);
  TensorMap map;
  check_encoding(encode(
      &map,
      dtype == DType::bf16 ? CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
      axes.size(), const_cast<void*>(data), sizes.data(), stride_bytes.data() + 1, box.data(),
      steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, static_cast<CUtensorMapSwizzle>(swizzle),
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  correct_small_tensor(map, tensor_bytes);
  return map;
}

}  // namespace paraph
