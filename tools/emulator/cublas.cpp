#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/device/bf16.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/global_memory.h"
#include "tools/emulator/stream.h"

struct cublasContext {
  cudaStream_t stream = nullptr;
};

namespace paraph::emulator {
namespace {

// A column-major matrix, seen after its transposition.
struct Matrix {
  const void* data;
  cudaDataType type;
  int rows;
  int columns;
  int leading;
  bool transposed;

  int stored_rows() const { return transposed ? columns : rows; }
  int stored_columns() const { return transposed ? rows : columns; }
  bool has_valid_shape() const {
    return rows >= 0 && columns >= 0 && leading >= std::max(1, stored_rows());
  }
  bool is_on_device() const {
    if (rows == 0 || columns == 0) return true;
    const size_t count = size_t(stored_columns() - 1) * leading + stored_rows();
    return is_device_memory(data, count * (type == CUDA_R_32F ? 4 : 2));
  }
  int64_t offset(int64_t row, int64_t column) const {
    return transposed ? row * leading + column : column * leading + row;
  }
  float at(int row, int column) const {
    return type == CUDA_R_32F ? static_cast<const float*>(data)[offset(row, column)]
                              : float(static_cast<const bf16*>(data)[offset(row, column)]);
  }
  void set(int row, int column, float value) const {
    void* writable = const_cast<void*>(data);
    if (type == CUDA_R_32F) {
      static_cast<float*>(writable)[offset(row, column)] = value;
    } else {
      static_cast<bf16*>(writable)[offset(row, column)] = bf16(value);
    }
  }
};

// Widens a strip of A's rows at a time, so that the inner loop is contiguous in either layout.
void multiply(float alpha, const Matrix& a, const Matrix& b, float beta, const Matrix& c) {
  constexpr int strip_rows = 16;
  const size_t depth = a.columns;
  std::vector<float> wide_b(depth * c.columns);
  for (int column = 0; column < c.columns; ++column) {
    for (size_t k = 0; k < depth; ++k) wide_b[column * depth + k] = b.at(k, column);
  }
  std::vector<float> strip(depth * strip_rows);
  for (int first = 0; first < c.rows; first += strip_rows) {
    const int rows = std::min(strip_rows, c.rows - first);
    for (size_t k = 0; k < depth; ++k) {
      for (int row = 0; row < rows; ++row) strip[k * strip_rows + row] = a.at(first + row, k);
    }
    for (int column = 0; column < c.columns; ++column) {
      float sums[strip_rows] = {};
      for (size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 16
        for (int row = 0; row < strip_rows; ++row) {
          sums[row] += strip[k * strip_rows + row] * wide_b[column * depth + k];
        }
      }
      for (int row = 0; row < rows; ++row) {
        // With a beta of zero, C may hold anything.
        const float old = beta == 0 ? 0 : beta * c.at(first + row, column);
        c.set(first + row, column, alpha * sums[row] + old);
      }
    }
  }
}

}  // namespace
}  // namespace paraph::emulator

using namespace paraph::emulator;

// The real call allocates.
cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  if (reject_during_capture("cublasCreate") != cudaSuccess) return CUBLAS_STATUS_EXECUTION_FAILED;
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, void* workspace, size_t bytes) {
  const bool is_aligned = reinterpret_cast<uintptr_t>(workspace) % 256 == 0;
  const bool is_valid = bytes == 0 || (is_aligned && is_device_memory(workspace, bytes));
  return is_valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t, cublasGemmAlgo_t) {
  const Matrix left{a, a_type, m, k, lda, transa == CUBLAS_OP_T};
  const Matrix right{b, b_type, k, n, ldb, transb == CUBLAS_OP_T};
  const Matrix result{c, c_type, m, n, ldc, false};
  if (!left.has_valid_shape() || !right.has_valid_shape() || !result.has_valid_shape()) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (a_type != b_type || (a_type == CUDA_R_32F && c_type != CUDA_R_32F)) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const float product_scale = *static_cast<const float*>(alpha);
  const float result_scale = *static_cast<const float*>(beta);
  const cudaError_t status = enqueue(handle->stream, [=] {
    if (!left.is_on_device() || !right.is_on_device() || !result.is_on_device()) {
      return report(cudaErrorIllegalAddress, "out-of-bounds access to global memory by cuBLAS");
    }
    return with_device_memory([&] {
      multiply(product_scale, left, right, result_scale, result);
      return cudaSuccess;
    });
  });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return "success";
    case CUBLAS_STATUS_INVALID_VALUE:
      return "a size, a leading dimension or the workspace is invalid";
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return "this combination of types is not supported";
    default:
      return "a matrix is out of bounds, or the call is not permitted during a capture";
  }
}
