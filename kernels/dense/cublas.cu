// A dense layer's three passes as one cuBLAS call each. cuBLAS is column-major, so it sees every
// matrix of ours transposed, and each product is asked for with its factors swapped.
#include <cublas_v2.h>
#include <fmt/core.h>

#include <map>
#include <stdexcept>

#include "kernels/dense/dense.h"
#include "kernels/device/launch.cuh"
#include "kernels/device/out_of_memory.h"
#include "kernels/device/shared_library.h"

namespace paraph {
namespace {

#ifdef PARAPH_EMULATED
#define PARAPH_CUBLAS(Type, name) (name)
#else
#define PARAPH_CUBLAS(Type, name) library().find<Type>(#name)

const LibraryFile library_file("cuBLAS", fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR));

const SharedLibrary& library() {
  static const SharedLibrary cublas(library_file.name);
  return cublas;
}
#endif

// The header overloads this one, so its type has to be spelled out.
using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                            const void*, const void*, cudaDataType, int, const void*, cudaDataType,
                            int, const void*, void*, cudaDataType, int, cublasComputeType_t,
                            cublasGemmAlgo_t);

#define PARAPH_CUBLAS_CALL(name, ...) PARAPH_CUBLAS(decltype(name), name)(__VA_ARGS__)

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    throw OutOfMemory("the GPU", "cuBLAS has no room to work");
  throw std::runtime_error(
      fmt::format("cuBLAS: {}", PARAPH_CUBLAS_CALL(cublasGetStatusString, status)));
}

// One for each GPU, kept until the process ends.
cublasHandle_t current_handle() {
  // Never destroyed: by the time of static destructors the CUDA runtime may be gone.
  static auto& handles = *new std::map<int, cublasHandle_t>;
  int gpu = 0;
  check_cuda(cudaGetDevice(&gpu));
  cublasHandle_t& handle = handles[gpu];
  if (handle == nullptr) {
    check(PARAPH_CUBLAS_CALL(cublasCreate_v2, &handle));
    // Partial sums stay in f32. Leaving TF32 out of the mode keeps f32 products exact too.
    check(PARAPH_CUBLAS_CALL(cublasSetMathMode, handle,
                             CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  }
  return handle;
}

// What cuBLAS's manual recommends. A fixed workspace also fixes its choice of algorithm.
size_t workspace_bytes(const DeviceInfo& device) {
  return size_t{device.compute_capability >= 90 ? 32U : 4U} << 20;
}

cudaDataType type_of(DType dtype) { return dtype == DType::bf16 ? CUDA_R_16BF : CUDA_R_32F; }

struct Factor {
  const void* values;
  int row_length;
  cublasOperation_t operation;
};

struct Product {
  int rows;
  int columns;
  int depth;
  Factor left;
  Factor right;
  void* out;
  DType out_dtype;
};

Product product_of(const DenseForward& dense) {
  const auto [rows, inputs, outputs] = dense.shape;
  const Factor x{dense.x, inputs, CUBLAS_OP_N};
  const Factor weight{dense.weight, inputs, CUBLAS_OP_T};
  return {rows, outputs, inputs, x, weight, dense.y, dense.dtype};
}

Product product_of(const DenseBackwardData& dense) {
  const auto [rows, inputs, outputs] = dense.shape;
  const Factor dy{dense.dy, outputs, CUBLAS_OP_N};
  const Factor weight{dense.weight, inputs, CUBLAS_OP_N};
  return {rows, inputs, outputs, dy, weight, dense.dx, dense.dtype};
}

Product product_of(const DenseBackwardWeights& dense) {
  const auto [rows, inputs, outputs] = dense.shape;
  const Factor dy{dense.dy, outputs, CUBLAS_OP_T};
  const Factor x{dense.x, inputs, CUBLAS_OP_N};
  return {outputs, inputs, rows, dy, x, dense.dweight, wide(dense.dtype)};
}

void multiply(const Product& product, DType dtype, const Context& context) {
  cublasHandle_t handle = current_handle();
  // In this order, because setting the stream forgets the workspace.
  check(PARAPH_CUBLAS_CALL(cublasSetStream_v2, handle,
                           static_cast<cudaStream_t>(context.device.stream())));
  check(PARAPH_CUBLAS_CALL(cublasSetWorkspace_v2, handle, context.workspace,
                           workspace_bytes(context.device.info())));
  const float one = 1;
  const float zero = 0;
  const Factor& left = product.left;
  const Factor& right = product.right;
  check(PARAPH_CUBLAS(Gemm, cublasGemmEx)(
      handle, right.operation, left.operation, product.columns, product.rows, product.depth, &one,
      right.values, type_of(dtype), right.row_length, left.values, type_of(dtype), left.row_length,
      &zero, product.out, type_of(product.out_dtype), product.columns, CUBLAS_COMPUTE_32F,
      CUBLAS_GEMM_DEFAULT));
}

template <class Kernel>
Variant<Kernel> cublas_variant() {
  return {.name = "cublas",
          .rung = Rung::tiled,
          .workspace_bytes =
              [](const Kernel& /*dense*/, const DeviceInfo& device) {
                // Making the handle allocates, which `run` may not do while a graph is captured.
                current_handle();
                return workspace_bytes(device);
              },
          .run = [](const Kernel& dense,
                    const Context& context) { multiply(product_of(dense), dense.dtype, context); }};
}

const Registration registration{cublas_variant<DenseForward>(), cublas_variant<DenseBackwardData>(),
                                cublas_variant<DenseBackwardWeights>()};

}  // namespace
}  // namespace paraph
