#include "kernels/device/ptx_sm90.cuh"
#include "tests/kernels/ptx_fixture.cuh"

namespace paraph {
namespace {

using PtxSm90 = NeedsCard<90, 90>;

constexpr Swizzle swizzles[] = {Swizzle::none, Swizzle::bytes32, Swizzle::bytes64,
                                Swizzle::bytes128};
constexpr int threads = 128;

__device__ void copy_chunks(void* to, const void* from, int bytes) {
  for (int at = threadIdx.x; at < bytes / 16; at += threads) {
    static_cast<uint4*>(to)[at] = static_cast<const uint4*>(from)[at];
  }
}

__device__ void fill_shared(const bf16* in, int bytes) {
  copy_chunks(shared_memory<char>(), in, bytes);
  fence_proxy_async();
  __syncthreads();
}

struct Box {
  int rank;
  int4 at;
  int bytes;
  int shared_offset;
};

// Copies out the box as it lies in shared memory.
__global__ void load_box(const __grid_constant__ TensorMap map, Box box, bf16* out) {
  char* tile = shared_memory<char>() + box.shared_offset;
  auto* barrier = reinterpret_cast<uint64_t*>(tile + box.bytes);
  if (threadIdx.x == 0) {
    mbarrier_init(barrier, 1);
    fence_proxy_async();
    mbarrier_arrive_expect_tx(barrier, box.bytes);
    const int4 at = box.at;
    if (box.rank == 2) tma_load(tile, map, barrier, at.x, at.y);
    if (box.rank == 3) tma_load(tile, map, barrier, at.x, at.y, at.z);
    if (box.rank == 4) tma_load(tile, map, barrier, at.x, at.y, at.z, at.w);
  }
  __syncthreads();
  mbarrier_wait(barrier, 0);
  copy_chunks(out, tile, box.bytes);
}

void add_load(Fixture& fixture, const std::string& name, const TensorMap& map, const Box& box) {
  const DeviceArray<bf16> out(box.bytes / 2);
  run_kernel(load_box, {1, threads, size_t(box.shared_offset + box.bytes + 8)}, map, box,
             out.data());
  fixture.add(name, out);
}

// Boxes of 24 rows on a 72 x 7 x 5 x 3 tensor, seen with two to four axes.
constexpr int tensor_size = 72 * 7 * 5 * 3;

TensorMap map_of_rank(int rank, const bf16* data, Swizzle swizzle) {
  const TensorAxis row = {72, 1, row_bytes(swizzle) / 2};
  if (rank == 2) return tiled_tensor_map(data, DType::bf16, {row, {105, 72, 24}}, swizzle);
  if (rank == 3)
    return tiled_tensor_map(data, DType::bf16, {row, {7, 72, 8}, {15, 504, 3}}, swizzle);
  return tiled_tensor_map(data, DType::bf16, {row, {7, 72, 4}, {5, 504, 3}, {3, 2520, 2}}, swizzle);
}

TEST_F(PtxSm90, TmaLoad) {
  const DeviceArray in(seeded_values(tensor_size, 3));
  const int4 origins[] = {{16, 90, 0, 0}, {-8, -1, 4, 0}, {48, 5, -1, 1}};
  Fixture fixture;
  for (const Swizzle swizzle : swizzles) {
    for (int rank = 2; rank <= 4; ++rank) {
      add_load(fixture, fmt::format("{}-D, rows of {}", rank, row_bytes(swizzle)),
               map_of_rank(rank, in.data(), swizzle),
               {rank, origins[rank - 2], 24 * row_bytes(swizzle), 0});
    }
  }
  add_load(fixture, "starting three rows into the pattern",
           map_of_rank(2, in.data(), Swizzle::bytes128), {2, {}, 24 * 128, 384});
  fixture.check();
}

__global__ void store_box(const __grid_constant__ TensorMap map, Box box, const bf16* in) {
  fill_shared(in, box.bytes);
  if (threadIdx.x != 0) return;
  const char* tile = shared_memory<char>();
  const int4 at = box.at;
  if (box.rank == 2) tma_store(map, tile, at.x, at.y);
  if (box.rank == 3) tma_store(map, tile, at.x, at.y, at.z);
  if (box.rank == 4) tma_store(map, tile, at.x, at.y, at.z, at.w);
  tma_store_commit();
  tma_store_wait<0>();
}

TEST_F(PtxSm90, TmaStore) {
  const DeviceArray in(seeded_values(24 * 64, 5));
  const int4 origins[] = {{16, 90, 0, 0}, {0, 1, 4, 0}, {48, 5, 3, 1}};
  Fixture fixture;
  for (const Swizzle swizzle : swizzles) {
    for (int rank = 2; rank <= 4; ++rank) {
      const DeviceArray out(seeded_values(tensor_size, 6));
      const Box box = {rank, origins[rank - 2], 24 * row_bytes(swizzle), 0};
      run_kernel(store_box, {1, threads, size_t(box.bytes)}, map_of_rank(rank, out.data(), swizzle),
                 box, in.data());
      fixture.add(fmt::format("{}-D, rows of {}", rank, row_bytes(swizzle)), out);
    }
  }
  fixture.check();
}

__global__ void store_matrices(const uint32_t* in, uint4* out) {
  uint4* rows = shared_memory<uint4>();
  in += 4 * threadIdx.x;
  const uint32_t own[4] = {in[0], in[1], in[2], in[3]};
  stmatrix_x4(rows + threadIdx.x * 13 % 32, own);
  __syncwarp();
  out[threadIdx.x] = rows[threadIdx.x];
}

TEST_F(PtxSm90, Stmatrix) {
  const DeviceArray in(seeded_values(256, 7));
  const DeviceArray<uint4> out(32);
  Fixture fixture;
  run_kernel(store_matrices, {1, 32, 512}, reinterpret_cast<uint32_t*>(in.data()), out.data());
  fixture.add("plain", out);
  fixture.check();
}

// Shared memory is full of numbers, so any descriptor that stays inside it gives a product.
constexpr int operand_bytes = 46 << 10;

struct Operands {
  Swizzle swizzle;
  int stride_bytes;
  int leading_bytes;
  int start;
};

template <int n, Major a_major, Major b_major>
__global__ void multiply(const bf16* in, Operands operands, float* out) {
  fill_shared(in, operand_bytes);
  const uint64_t a =
      wgmma_descriptor(shared_address(shared_memory<char>() + operands.start), operands.swizzle,
                       operands.stride_bytes, operands.leading_bytes);
  const uint64_t b = a + 9216 / 16;
  float sum[n / 2];
  for (float& value : sum) value = 1;
  wgmma_fence(sum);
  wgmma_m64k16<a_major, b_major>(sum, a, b, false);
  wgmma_m64k16<a_major, b_major>(sum, a + 2048 / 16, b + 1024 / 16);
  wgmma_commit();
  wgmma_wait<0>(sum);
#pragma unroll
  for (int index = 0; index < n / 2; ++index) out[threadIdx.x * (n / 2) + index] = sum[index];
}

template <int n, Major a_major, Major b_major>
void add_products(Fixture& fixture, const char* majors) {
  const DeviceArray in(seeded_values(operand_bytes / 2, 8));
  const DeviceArray<float> out(64 * n);
  const auto add = [&](Swizzle swizzle, int start) {
    const int group_bytes = 8 * row_bytes(swizzle);
    run_kernel(multiply<n, a_major, b_major>, {1, threads, operand_bytes}, in.data(),
               Operands{swizzle, group_bytes, 3 * group_bytes, start}, out.data());
    fixture.add(
        fmt::format("n{}, {}, rows of {}, from byte {}", n, majors, row_bytes(swizzle), start),
        out);
  };
  for (const Swizzle swizzle : swizzles) add(swizzle, 0);
  // The next 16 values of k, and tiles that start some rows into the swizzle's pattern.
  if (a_major == Major::k && b_major == Major::k) add(Swizzle::bytes128, 32);
  add(Swizzle::bytes128, 3 * 128);
  add(Swizzle::bytes64, 3 * 64);
}

TEST_F(PtxSm90, Wgmma) {
  Fixture fixture;
  add_products<32, Major::k, Major::mn>(fixture, "k by mn");
  add_products<64, Major::mn, Major::k>(fixture, "mn by k");
  add_products<128, Major::mn, Major::mn>(fixture, "mn by mn");
  add_products<256, Major::k, Major::k>(fixture, "k by k");
  fixture.check();
}

// Writes the sums, then each pair of them rectified and packed.
template <int n, Major b_major>
__global__ void multiply_from_registers(const bf16* in, uint32_t* out) {
  fill_shared(in, operand_bytes);
  const uint4 own = shared_memory<uint4>()[threadIdx.x];
  const uint32_t a[4] = {own.x, own.y, own.z, own.w};
  const uint64_t b =
      wgmma_descriptor(shared_address(shared_memory<char>() + 4096), Swizzle::bytes128, 1024, 2048);
  float sum[n / 2] = {};
  wgmma_fence(sum);
  wgmma_m64k16<b_major>(sum, a, b);
  wgmma_commit();
  wgmma_wait<0>(sum);
  out += threadIdx.x * n;
#pragma unroll
  for (int index = 0; index < n / 2; ++index) {
    out[index] = __float_as_uint(sum[index]);
    out[n / 2 + index] = pack_rectified_bf16x2(sum[index], sum[index ^ 1]);
  }
}

TEST_F(PtxSm90, WgmmaFromRegisters) {
  const DeviceArray in(seeded_values(operand_bytes / 2, 9));
  const DeviceArray<uint32_t> out(threads * 128);
  Fixture fixture;
  run_kernel(multiply_from_registers<128, Major::k>, {1, threads, operand_bytes}, in.data(),
             out.data());
  fixture.add("n128, k", out);
  run_kernel(multiply_from_registers<128, Major::mn>, {1, threads, operand_bytes}, in.data(),
             out.data());
  fixture.add("n128, mn", out);
  fixture.check();
}

// One warpgroup hands numbers to another through one slot.
__global__ void __launch_bounds__(2 * threads, 2) hand_over(int* out) {
  auto* full = shared_memory<uint64_t>();
  uint64_t* empty = full + 1;
  int* slot = reinterpret_cast<int*>(full + 2);
  if (threadIdx.x == 0) {
    mbarrier_init(full, threads);
    mbarrier_init(empty, threads);
  }
  __syncthreads();
  const int member = threadIdx.x % threads;
  if (threadIdx.x < threads) {
    setmaxnreg_decrease<24>();
    for (int round = 0; round < 5; ++round) {
      mbarrier_wait(empty, (round + 1) % 2);
      slot[member] = member * (round + 1);
      mbarrier_arrive(full);
    }
  } else {
    setmaxnreg_increase<152>();
    int total = 0;
    for (int round = 0; round < 5; ++round) {
      mbarrier_wait(full, round % 2);
      total += slot[threads - 1 - member];
      mbarrier_arrive(empty);
    }
    out[member] = total;
  }
}

TEST_F(PtxSm90, BarriersPassEveryRoundBetweenWarpgroups) {
  const DeviceArray<int> out(threads);
  run_kernel(hand_over, {1, 2 * threads, 16 + 4 * threads}, out.data());
  const std::vector<int> totals = out.read();
  for (int member = 0; member < threads; ++member)
    EXPECT_EQ(totals[member], 15 * (threads - 1 - member));
}

}  // namespace
}  // namespace paraph
