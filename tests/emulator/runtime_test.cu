#include <cublas_v2.h>

#include "kernels/device/bf16.h"
#include "tests/emulator/expect_fault.cuh"

namespace paraph {
namespace {

using testing::ElementsAre;

__global__ void idle() {}
__global__ void trap() { __trap(); }
__global__ void add(int* total, int amount) { *total += amount; }

TEST_F(Emulator, SaysThatItIsEmulated) {
  EXPECT_TRUE(cuda_device().info().is_emulated);
  EXPECT_THAT(cuda_device().info().name, HasSubstr("emulated"));
}

TEST_F(Emulator, HoldsALaunchToTheLimits) {
  EXPECT_EQ(fault_of(idle, {1, 1024, 227 << 10}), "");
  for (const dim3 block : {dim3(0), dim3(1025), dim3(32, 33), dim3(1, 1, 65)}) {
    EXPECT_THAT(fault_of(idle, {1, block}), HasSubstr("invalid launch: a block"));
  }
  for (const dim3 grid : {dim3(0), dim3(1, 65536), dim3(1, 1, 65536)}) {
    EXPECT_THAT(fault_of(idle, {grid, 1}), HasSubstr("invalid launch: a grid"));
  }
  emulator::card() = {86, 99 << 10};
  EXPECT_THAT(fault_of(idle, {1, 1, 100 << 10}), HasSubstr("the card has 101376"));
  const cudaLaunchConfig_t without_opt_in = {1, 1, 49 << 10};
  EXPECT_EQ(cudaLaunchKernelEx(&without_opt_in, trap), cudaErrorInvalidValue);
  EXPECT_THAT(fault_of(trap, {1, 1}), HasSubstr("trapped"));
}

TEST_F(Emulator, AGraphReplaysTheArgumentsThatItCaptured) {
  Device& device = cuda_device();
  const DeviceArray total(std::vector{0});
  int amount = 3;
  const auto replay = device.record([&] { launch({device}, add, {1, 1}, total.data(), amount); });
  amount = 100;
  EXPECT_THAT(total.read(), ElementsAre(0));
  replay();
  replay();
  EXPECT_THAT(total.read(), ElementsAre(6));
  EXPECT_THAT(error_of(device.record([&] {
                launch({device}, trap, {1, 1});
              })),
              HasSubstr("trapped"));
}

TEST_F(Emulator, ACaptureRejectsAllocationAndSynchronization) {
  Device& device = cuda_device();
  const DeviceArray<int> values(1);
  const auto error = [&](const Device::Work& work) {
    return error_of([&] { device.record(work); });
  };
  EXPECT_THAT(error([&] { device.allocate(4); }), HasSubstr("cudaMalloc is not permitted"));
  EXPECT_THAT(error([&] { device.release(values.data()); }), HasSubstr("because of cudaFree"));
  EXPECT_THAT(error([&] { values.read(); }), HasSubstr("cudaStreamSynchronize is not permitted"));
  EXPECT_THAT(error([&] { device.seconds([] {}); }), HasSubstr("cudaEventSynchronize"));
  EXPECT_EQ(error([&] { device.fill(values.data(), 0, 4); }), "");
}

class Cublas : public Emulator {
 protected:
  Cublas() {
    cublasCreate_v2(&handle_);
    cublasSetStream_v2(handle_, static_cast<cudaStream_t>(cuda_device().stream()));
  }
  ~Cublas() override { cublasDestroy_v2(handle_); }

  // C (2 x 2) = 2 A B + beta C, where the inner size is 3.
  template <class In, class Out>
  cublasStatus_t multiply(cublasOperation_t operation, const DeviceArray<In>& a, int lda,
                          const DeviceArray<In>& b, int ldb, float beta,
                          const DeviceArray<Out>& c) {
    const float alpha = 2;
    const cudaDataType in = sizeof(In) == 2 ? CUDA_R_16BF : CUDA_R_32F;
    const cudaDataType out = sizeof(Out) == 2 ? CUDA_R_16BF : CUDA_R_32F;
    return cublasGemmEx(handle_, operation, operation, 2, 2, 3, &alpha, a.data(), in, lda, b.data(),
                        in, ldb, &beta, c.data(), out, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }

 private:
  cublasHandle_t handle_ = nullptr;
};

// A = [1 2 3; 4 5 6] and B = [1 0; 0 1; 2 -1], so A B = [7 -1; 16 -1].
TEST_F(Cublas, IsColumnMajorAndCapturable) {
  const DeviceArray a(std::vector<float>{1, 4, NAN, 2, 5, NAN, 3, 6});
  const DeviceArray b(std::vector<float>{1, 0, 2, 0, 1, -1});
  const DeviceArray<float> c(4);
  ASSERT_EQ(multiply(CUBLAS_OP_N, a, 3, b, 3, 0, c), CUBLAS_STATUS_SUCCESS);
  const auto replay = cuda_device().record([&] { multiply(CUBLAS_OP_N, a, 3, b, 3, 0.5, c); });
  EXPECT_THAT(c.read(), ElementsAre(14, 32, -2, -2));
  replay();
  EXPECT_THAT(c.read(), ElementsAre(21, 48, -3, -3));

  EXPECT_EQ(multiply(CUBLAS_OP_N, a, 3, b, 2, 0, c), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(multiply(CUBLAS_OP_N, a, 4, b, 3, 0, c), CUBLAS_STATUS_EXECUTION_FAILED);
  EXPECT_EQ(multiply(CUBLAS_OP_N, a, 3, b, 3, 0, DeviceArray<bf16>(4)),
            CUBLAS_STATUS_NOT_SUPPORTED);
}

TEST_F(Cublas, TransposesBf16) {
  const auto narrow = [](std::initializer_list<float> values) {
    return std::vector<bf16>(values.begin(), values.end());
  };
  const DeviceArray a(narrow({1, 2, 3, 4, 5, 6}));
  const DeviceArray b(narrow({1, 0, 0, 1, 2, -1}));
  const DeviceArray<bf16> c(4);
  ASSERT_EQ(multiply(CUBLAS_OP_T, a, 3, b, 2, 0, c), CUBLAS_STATUS_SUCCESS);
  const std::vector<bf16> result = c.read();
  EXPECT_THAT(std::vector<float>(result.begin(), result.end()), ElementsAre(14, 32, -2, -2));
  EXPECT_EQ(multiply(CUBLAS_OP_T, a, 2, b, 2, 0, c), CUBLAS_STATUS_INVALID_VALUE);
}

}  // namespace
}  // namespace paraph
