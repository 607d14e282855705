// Each kernel takes the bug to plant, so the correct one runs beside the faulty ones.
#include <numeric>

#include "kernels/device/ptx.cuh"
#include "tests/emulator/expect_fault.cuh"
#include "tools/emulator/scheduler.h"

namespace paraph {
namespace {

enum class Bug {
  none,
  no_barrier,
  no_second_barrier,
  no_commit,
  no_wait,
  short_wait,
  early_exit,
  two_sites,
  wrong_mask
};

__global__ void record_order(int* next, int* ranks) {
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  ranks[atomicAdd(next, 1)] = block * blockDim.x * blockDim.y * blockDim.z + thread;
}

TEST_F(Emulator, RunsEveryThreadOnceInAnOrderThatTheSeedDecides) {
  const auto order_for = [](int seed) {
    const DeviceArray next(std::vector{0});
    const DeviceArray<int> ranks(24 * 105);
    emulator::seed_thread_order(seed);
    run_kernel(record_order, {{4, 3, 2}, {7, 5, 3}}, next.data(), ranks.data());
    return ranks.read();
  };
  std::vector<int> order = order_for(1);
  EXPECT_EQ(order, order_for(1));
  EXPECT_NE(order, order_for(2));
  std::vector<int> all(order.size());
  std::iota(all.begin(), all.end(), 0);
  std::sort(order.begin(), order.end());
  EXPECT_EQ(order, all);
}

// Each thread adds up what its opposite wrote in two rounds: 1 + 2.
__global__ void swap_twice(float* out, Bug bug) {
  float* slots = shared_memory<float>();
  float total = 0;
  if (bug == Bug::early_exit && threadIdx.x >= 40) return;
  for (int round = 1; round <= 2; ++round) {
    slots[threadIdx.x] = round;
    if (bug == Bug::two_sites && threadIdx.x < 32) {  // NOLINT(bugprone-branch-clone): the bug
      __syncthreads();
    } else if (bug != Bug::no_barrier) {
      __syncthreads();
    }
    total += slots[63 - threadIdx.x];
    if (bug != Bug::no_second_barrier) __syncthreads();
  }
  out[threadIdx.x] = total;
}

TEST_F(Emulator, AMissingBarrierSpoilsTheResultUnderEverySeed) {
  const DeviceArray<float> out(64);
  for (int seed = 0; seed < 20; ++seed) {
    emulator::seed_thread_order(seed);
    run_kernel(swap_twice, {1, 64, 256}, out.data(), Bug::none);
    EXPECT_THAT(out.read(), Each(3));
    run_kernel(swap_twice, {1, 64, 256}, out.data(), Bug::no_barrier);
    EXPECT_EQ(count_nans(out.read()), 32);
    run_kernel(swap_twice, {1, 64, 256}, out.data(), Bug::no_second_barrier);
    EXPECT_THAT(out.read(), testing::Contains(4));
  }
}

TEST_F(Emulator, ADivergentBarrierIsAFault) {
  const DeviceArray<float> out(64);
  EXPECT_THAT(fault_of(swap_twice, {1, 64, 256}, out.data(), Bug::early_exit),
              HasSubstr("24 threads have exited and 40 wait; stuck at __syncthreads"));
  EXPECT_THAT(fault_of(swap_twice, {1, 64, 256}, out.data(), Bug::two_sites),
              HasSubstr("divergent barrier: __syncthreads at"));
  EXPECT_EQ(fault_of(swap_twice, {1, 64, 256}, out.data(), Bug::none), "");
}

__global__ void swap_within_warp(float* out, Bug bug) {
  float* slots = shared_memory<float>();
  slots[threadIdx.x] = 1;
  if (bug != Bug::no_barrier) __syncwarp();
  out[threadIdx.x] = slots[threadIdx.x ^ 1];
}

TEST_F(Emulator, LanesDoNotRunInLockstep) {
  const DeviceArray<float> out(32);
  run_kernel(swap_within_warp, {1, 32, 128}, out.data(), Bug::none);
  EXPECT_THAT(out.read(), Each(1));
  run_kernel(swap_within_warp, {1, 32, 128}, out.data(), Bug::no_barrier);
  EXPECT_EQ(count_nans(out.read()), 16);
}

__global__ void sum_half_warp(float* out, Bug bug) {
  float value = 1;
  if (threadIdx.x < 16) {
    const unsigned mask = bug == Bug::wrong_mask ? ~0U : 0xffffU;
    for (int step = 8; step > 0; step /= 2) value += __shfl_xor_sync(mask, value, step);
  }
  __syncthreads();
  out[threadIdx.x] = __shfl_sync(~0U, value, 0);
}

TEST_F(Emulator, AShuffleWaitsForEveryLaneInItsMask) {
  const DeviceArray<float> out(32);
  run_kernel(sum_half_warp, {1, 32}, out.data(), Bug::none);
  EXPECT_THAT(out.read(), Each(16));
  EXPECT_THAT(fault_of(sum_half_warp, {1, 32}, out.data(), Bug::wrong_mask),
              HasSubstr("(thread 16 waits at __syncthreads); stuck at __shfl_xor_sync"));
}

__global__ void read_next_lane(float* out, unsigned lanes, unsigned mask) {
  if (threadIdx.x < lanes) out[threadIdx.x] = __shfl_down_sync(mask, 1.0F, 1);
}

TEST_F(Emulator, ALaneThatHasExitedGivesPoison) {
  const DeviceArray out(std::vector<float>(32));
  run_kernel(read_next_lane, {1, 32}, out.data(), 20, ~0U);
  EXPECT_EQ(count_nans(out.read()), 1);
  EXPECT_THAT(fault_of(read_next_lane, {1, 32}, out.data(), 32, 0xffffU),
              HasSubstr("leaves out its own lane"));
}

__global__ void multiply_zeros(unsigned lanes) {
  float sum[4] = {};
  if (threadIdx.x < lanes) mma_m16n8k16(sum, {0, 0, 0, 0}, 0, 0);
}

TEST_F(Emulator, MmaNeedsAWholeWarpAndSm80) {
  EXPECT_EQ(fault_of(multiply_zeros, {1, 32}, 32), "");
  EXPECT_THAT(fault_of(multiply_zeros, {1, 32}, 31), HasSubstr("stuck at mma.m16n8k16"));
  emulator::card().compute_capability = 75;
  EXPECT_THAT(fault_of(multiply_zeros, {1, 32}, 32), HasSubstr("needs sm_80"));
}

__global__ void stage(const float4* in, float* out, Bug bug) {
  float4* staged = shared_memory<float4>();
  staged[threadIdx.x] = {};
  cp_async_16(staged + threadIdx.x, in + threadIdx.x, true);
  if (bug != Bug::no_commit) cp_async_commit();
  if (bug == Bug::short_wait) {
    cp_async_wait<1>();
  } else if (bug != Bug::no_wait) {
    cp_async_wait<0>();
  }
  if (bug != Bug::no_barrier) __syncthreads();
  out[threadIdx.x] = staged[63 - threadIdx.x].w;
}

TEST_F(Emulator, AnAsynchronousCopyLandsOnlyAtItsWait) {
  const DeviceArray in(std::vector<float4>(64, {1, 2, 3, 4}));
  const DeviceArray<float> out(64);
  const auto result = [&](Bug bug) {
    run_kernel(stage, {1, 64, 1024}, in.data(), out.data(), bug);
    return out.read();
  };
  EXPECT_THAT(result(Bug::none), Each(4));
  EXPECT_EQ(count_nans(result(Bug::no_wait)), 64);
  EXPECT_EQ(count_nans(result(Bug::no_commit)), 64);
  EXPECT_EQ(count_nans(result(Bug::short_wait)), 64);
  EXPECT_EQ(count_nans(result(Bug::no_barrier)), 32);
}

}  // namespace
}  // namespace paraph
