// One small TMA and wgmma pipeline, with each of its steps left out or miscounted in turn.
#include "kernels/device/ptx_sm90.cuh"
#include "tests/emulator/expect_fault.cuh"
#include "tools/emulator/scheduler.h"

namespace paraph {
namespace {

enum class Bug {
  none,
  no_barrier_init,
  too_many_bytes,
  too_many_arrivals,
  wrong_parity,
  misaligned_tile,
  no_wgmma_fence,
  uneven_descriptors,
  half_a_warpgroup,
  no_wgmma_wait,
  early_read,
  early_reload,
  no_proxy_fence,
  no_store_wait,
  early_overwrite,
  too_many_registers,
};

constexpr int tile_bytes = 64 * 128;

struct Shared {
  bf16 tile[64 * 64];
  float staged[64 * 32];
  uint64_t full;
  uint64_t multiplied;
  uint64_t staged_all;
};

// For the one warpgroup that works, once.
__device__ void gather_at(uint64_t& barrier) {
  mbarrier_arrive(&barrier);
  mbarrier_wait(&barrier, 0);
}

__device__ void load(Shared& shared, const TensorMap& in, Bug bug) {
  if (threadIdx.x != 0) return;
  mbarrier_arrive_expect_tx(&shared.full, bug == Bug::too_many_bytes ? 2 * tile_bytes : tile_bytes);
  if (bug == Bug::too_many_arrivals) mbarrier_arrive(&shared.full);
  tma_load(shared.tile + (bug == Bug::misaligned_tile ? 8 : 0), in, &shared.full, 0, 0);
}

__device__ void store(Shared& shared, const TensorMap& out, const float (&sum)[16], Bug bug) {
  for (int index = 0; index < 16; ++index) shared.staged[16 * threadIdx.x + index] = sum[index];
  if (bug != Bug::no_proxy_fence) fence_proxy_async();
  gather_at(shared.staged_all);
  if (threadIdx.x != 0) return;
  tma_store(out, shared.staged, 0, 0);
  tma_store_commit();
  if (bug == Bug::early_overwrite) shared.staged[0] = 0;
  if (bug != Bug::no_store_wait) tma_store_wait<0>();
}

// Multiplies a tile of ones by itself, 16 deep.
__global__ void square(const __grid_constant__ TensorMap in, const __grid_constant__ TensorMap out,
                       Bug bug) {
  Shared& shared = *shared_memory<Shared>();
  if (threadIdx.x == 0) {
    if (bug != Bug::no_barrier_init) mbarrier_init(&shared.full, 1);
    mbarrier_init(&shared.multiplied, 128);
    mbarrier_init(&shared.staged_all, 128);
  }
  fence_proxy_async();
  __syncthreads();
  if (threadIdx.x >= 128) {
    bug == Bug::too_many_registers ? setmaxnreg_decrease<104>() : setmaxnreg_decrease<40>();
    return;
  }
  setmaxnreg_increase<232>();
  load(shared, in, bug);
  mbarrier_wait(&shared.full, bug == Bug::wrong_parity ? 1 : 0);

  if (bug == Bug::half_a_warpgroup && threadIdx.x >= 64) return;
  const uint64_t tile = wgmma_descriptor(shared_address(shared.tile), Swizzle::bytes128, 1024);
  float sum[16] = {};
  if (bug != Bug::no_wgmma_fence) wgmma_fence(sum);
  wgmma_m64k16(sum, tile + (bug == Bug::uneven_descriptors ? threadIdx.x / 32 : 0), tile);
  wgmma_commit();
  if (bug == Bug::early_reload) {
    gather_at(shared.multiplied);
    load(shared, in, bug);
  }
  if (bug == Bug::early_read) store(shared, out, sum, bug);
  if (bug != Bug::no_wgmma_wait) wgmma_wait<0>(sum);
  if (bug == Bug::early_reload) mbarrier_wait(&shared.full, 1);
  if (bug != Bug::early_read) store(shared, out, sum, bug);
}

class Hopper : public Emulator {
 protected:
  std::string fault(Bug bug, int skipped_elements = 0) {
    return error_of([&] {
      run_kernel(
          square, {1, 512, sizeof(Shared)},
          tiled_tensor_map(in_.data() + skipped_elements, DType::bf16, {{64, 1, 64}, {64, 64, 64}},
                           Swizzle::bytes128),
          tiled_tensor_map(out_.data(), DType::f32, {{32, 1, 32}, {64, 32, 64}}, Swizzle::none),
          bug);
    });
  }

  std::vector<float> result(Bug bug) {
    EXPECT_EQ(fault(bug), "");
    return out_.read();
  }

  DeviceArray<bf16> in_{std::vector(64 * 64, bf16(1))};
  DeviceArray<float> out_{64 * 32};
};

TEST_F(Hopper, TheCorrectPipelinePasses) { EXPECT_THAT(result(Bug::none), Each(16)); }

TEST_F(Hopper, WgmmaReadsAndWritesOnlyAtItsWait) {
  for (int seed = 0; seed < 10; ++seed) {
    emulator::seed_thread_order(seed);
    EXPECT_THAT(result(Bug::early_read), Each(0));
    EXPECT_EQ(count_nans(result(Bug::early_reload)), 64 * 32);
  }
}

TEST_F(Hopper, EachBugIsAFault) {
  const std::pair<Bug, const char*> cases[] = {
      {Bug::no_barrier_init, "not initialised"},
      {Bug::too_many_bytes, "stuck at an mbarrier that expects other bytes"},
      {Bug::too_many_arrivals, "more arrivals"},
      {Bug::wrong_parity, "a TMA load that nobody waited for"},
      {Bug::misaligned_tile, "a multiple of 128"},
      {Bug::no_wgmma_fence, "no wgmma.fence"},
      {Bug::uneven_descriptors, "different wgmmas"},
      {Bug::half_a_warpgroup, "part of its warpgroup has not started"},
      {Bug::no_wgmma_wait, "a wgmma that nobody waited for"},
      {Bug::no_proxy_fence, "no fence.proxy.async"},
      {Bug::no_store_wait, "a TMA store that nobody waited for"},
      {Bug::early_overwrite, "before it was waited for"},
      {Bug::too_many_registers, "setmaxnreg"},
  };
  for (const auto& [bug, message] : cases) EXPECT_THAT(fault(bug), HasSubstr(message));
}

TEST_F(Hopper, ATensorMapStaysInsideItsAllocation) {
  EXPECT_THAT(fault(Bug::none, 64), HasSubstr("outgrows its allocation"));
}

TEST_F(Hopper, TensorMapsHaveTheDriversLimits) {
  const auto error = [&](int offset, TensorAxis row, TensorAxis rows, Swizzle swizzle) {
    return error_of([&] {
      tiled_tensor_map(in_.data() + offset, DType::bf16, {row, rows}, swizzle);
    });
  };
  EXPECT_EQ(error(8, {64, 1, 32}, {8, 72, 256}, Swizzle::bytes64), "");
  EXPECT_NE(error(4, {64, 1, 32}, {8, 72, 256}, Swizzle::bytes64), "");
  EXPECT_NE(error(8, {64, 1, 64}, {8, 72, 256}, Swizzle::bytes64), "");
  EXPECT_NE(error(8, {64, 1, 32}, {8, 68, 256}, Swizzle::bytes64), "");
  EXPECT_NE(error(8, {64, 1, 32}, {8, 72, 257}, Swizzle::bytes64), "");
  EXPECT_NE(error(8, {64, 1, 12}, {8, 72, 256}, Swizzle::none), "");
}

TEST_F(Hopper, NeedsSm90) {
  emulator::card().compute_capability = 86;
  EXPECT_THAT(fault(Bug::none), HasSubstr("rejects a tensor map"));
  EXPECT_THAT(fault_of(+[] { fence_proxy_async(); }, {1, 1}), HasSubstr("needs sm_90"));
}

}  // namespace
}  // namespace paraph
