#include "kernels/device/ptx.cuh"
#include "tests/emulator/expect_fault.cuh"
#include "tools/emulator/sanitizer.h"

namespace paraph {
namespace {

__global__ void write_global(float* out, int index) {
  if (blockIdx.x == 2 && threadIdx.x == 5) out[index] = 1;
}

__global__ void write_shared(int index) { shared_memory<float>()[index] = 1; }

__global__ void copy(float* to, const float* from) { to[threadIdx.x] = from[threadIdx.x]; }

// Under ASan, an access just outside a buffer stops the program on the spot.
template <class Kernel, class... Arguments>
void expect_stray_write(const char* message, Kernel kernel, const LaunchShape& shape,
                        const Arguments&... arguments) {
#ifdef PARAPH_UNDER_ASAN
  static_cast<void>(message);
  EXPECT_DEATH(run_kernel(kernel, shape, arguments...), "AddressSanitizer");
#else
  EXPECT_THAT(fault_of(kernel, shape, arguments...), HasSubstr(message));
#endif
}

TEST_F(Emulator, AWriteOutsideGlobalMemoryIsAFault) {
  const DeviceArray<float> out(10);
  expect_stray_write("write to global memory, at byte 40 of 40", write_global, {3, 8}, out.data(),
                     10);
  expect_stray_write("write to global memory, at byte -4 of 40", write_global, {3, 8}, out.data(),
                     -1);
  const DeviceArray<float> in(10);
  expect_stray_write("write to global memory", copy, {1, 11}, out.data(), in.data());
  EXPECT_THAT(fault_of(write_global, {3, 8}, out.data(), 64),
              testing::AllOf(HasSubstr("out-of-bounds access to global memory"),
                             HasSubstr("in block (2, 0, 0), thread (5, 0, 0)")));
  EXPECT_EQ(fault_of(write_global, {3, 8}, out.data(), 9), "");
}

TEST_F(Emulator, AWriteOutsideSharedMemoryIsAFault) {
  expect_stray_write("write to shared memory, at byte 40 of 40", write_shared, {1, 1, 40}, 10);
  EXPECT_THAT(fault_of(write_shared, {1, 1, 40}, 256), HasSubstr("access to shared memory"));
  EXPECT_THAT(fault_of(write_shared, {1, 1, 0}, 0), HasSubstr("access to shared memory"));
  EXPECT_EQ(fault_of(write_shared, {1, 1, 40}, 9), "");
}

TEST_F(Emulator, FreedMemoryIsGone) {
  float* stale = DeviceArray<float>(10).data();
  const DeviceArray<float> successor(10);
  EXPECT_THAT(fault_of(write_global, {3, 8}, stale, 0), HasSubstr("out-of-bounds"));
}

__global__ void read_then_write_shared(float* out) {
  out[blockIdx.x] = *shared_memory<float>();
  *shared_memory<float>() = 0;
}

TEST_F(Emulator, FreshMemoryIsPoison) {
  EXPECT_EQ(count_nans(DeviceArray<float>(100).read()), 100);
  const DeviceArray out(std::vector<float>(5));
  run_kernel(read_then_write_shared, {5, 1, 4}, out.data());
  EXPECT_EQ(count_nans(out.read()), 5);
}

TEST_F(Emulator, TheHostMayNotTouchDeviceMemory) {
  const DeviceArray values(std::vector<float>(4));
  EXPECT_DEATH(static_cast<void>(*static_cast<volatile float*>(values.data())),
               "the host touched device memory");
}

TEST_F(Emulator, ATransferStaysInsideOneAllocation) {
  const DeviceArray<float> values(4);
  float host[5] = {};
  Device& device = cuda_device();
  EXPECT_EQ(error_of([&] { device.upload(values.data(), host, 16); }), "");
  EXPECT_THAT(error_of([&] { device.upload(values.data(), host, 20); }), HasSubstr("not inside"));
  EXPECT_THAT(error_of([&] { device.copy(values.data(), host, 16); }), HasSubstr("not inside"));
  EXPECT_THAT(error_of([&] { device.allocate(size_t{1} << 40); }), HasSubstr("out of memory"));
}

template <class Vector>
__global__ void copy_vector(float* values, int from, int to) {
  *reinterpret_cast<Vector*>(values + to) = *reinterpret_cast<const Vector*>(values + from);
}

TEST_F(Emulator, AMisalignedVectorIsAFault) {
  const DeviceArray<float> values(16);
  EXPECT_EQ(fault_of(copy_vector<float4>, {1, 1}, values.data(), 4, 8), "");
  EXPECT_EQ(fault_of(copy_vector<uint2>, {1, 1}, values.data(), 2, 6), "");
  EXPECT_THAT(fault_of(copy_vector<float4>, {1, 1}, values.data(), 2, 8), HasSubstr("misaligned"));
  EXPECT_THAT(fault_of(copy_vector<uint4>, {1, 1}, values.data(), 4, 10), HasSubstr("misaligned"));
  EXPECT_THAT(fault_of(copy_vector<uint2>, {1, 1}, values.data(), 1, 6), HasSubstr("memory_test"));
}

__global__ void start_copy(int shared_offset, const char* from) {
  cp_async_16(shared_memory<char>() + shared_offset, from, true);
}

TEST_F(Emulator, CpAsyncChecksBothAddresses) {
  const DeviceArray<char> in(32);
  const auto fault = [&](int to, int from) {
    return fault_of(start_copy, {1, 1, 32}, to, in.data() + from);
  };
  EXPECT_EQ(fault(16, 16), "");
  EXPECT_THAT(fault(8, 16), HasSubstr("misaligned"));
  EXPECT_THAT(fault(16, 8), HasSubstr("misaligned"));
  EXPECT_THAT(fault(32, 16), HasSubstr("out-of-bounds access to shared"));
  EXPECT_THAT(fault(16, 32), HasSubstr("out-of-bounds access to global"));
}

__global__ void load_rows(int pitch) {
  uint32_t loaded[4];
  ldmatrix_x4(loaded, shared_memory<char>() + threadIdx.x * pitch);
}

TEST_F(Emulator, CountsTheBankConflictsOfLdmatrix) {
  const auto conflicts_per_matrix = [](int pitch) {
    emulator::ldmatrix_bank_counts() = {};
    run_kernel(load_rows, {1, 32, 8192}, pitch);
    EXPECT_EQ(emulator::ldmatrix_bank_counts().matrices, 4);
    return emulator::ldmatrix_bank_counts().conflicts / 4.0;
  };
  EXPECT_EQ(conflicts_per_matrix(0), 0);
  EXPECT_EQ(conflicts_per_matrix(16), 0);
  EXPECT_EQ(conflicts_per_matrix(64), 3);
  EXPECT_EQ(conflicts_per_matrix(128), 7);
  EXPECT_EQ(conflicts_per_matrix(144), 0);
  EXPECT_THAT(fault_of(load_rows, {1, 32, 8192}, 24), HasSubstr("misaligned"));
}

}  // namespace
}  // namespace paraph
