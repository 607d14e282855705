// Operands go in where CuTe says they belong, and results must come out where it says.
#include <numeric>

#include "kernels/device/ptx_sm90.cuh"
#include "tests/emulator/cute/layouts.h"
#include "tests/emulator/expect_fault.cuh"

namespace paraph {
namespace {

using Cute = Emulator;
using cute_layouts::Fragment;
using cute_layouts::Tile;

template <class T>
std::vector<T> gather(const std::vector<T>& matrix, const Fragment& places) {
  std::vector<T> values;
  values.reserve(places.size());
  for (const int place : places) values.push_back(matrix[place]);
  return values;
}

// The first m rows of a times the first n rows of b, transposed. All are column-major.
std::vector<float> product(const std::vector<bf16>& a, const std::vector<bf16>& b, int m, int n,
                           int depth) {
  std::vector<float> sums(m * n);
  for (int k = 0; k < depth; ++k) {
    for (int at = 0; at < m * n; ++at) {
      sums[at] += a[k * a.size() / depth + at % m] * b[k * b.size() / depth + at / m];
    }
  }
  return sums;
}

using Registers = uint32_t[4];

__global__ void multiply(const bf16* a, const bf16* b, float* out) {
  const auto* b_words = reinterpret_cast<const uint32_t*>(b) + 2 * threadIdx.x;
  float sum[4] = {};
  mma_m16n8k16(sum, reinterpret_cast<const Registers*>(a)[threadIdx.x], b_words[0], b_words[1]);
  std::copy_n(sum, 4, out + 4 * threadIdx.x);
}

TEST_F(Cute, Mma) {
  const std::vector<bf16> a = seeded_values(16 * 16, 1);
  const std::vector<bf16> b = seeded_values(8 * 16, 2);
  const DeviceArray<float> out(16 * 8);
  run_kernel(multiply, {1, 32}, DeviceArray(gather(a, cute_layouts::mma_a())).data(),
             DeviceArray(gather(b, cute_layouts::mma_b())).data(), out.data());
  EXPECT_EQ(out.read(), gather(product(a, b, 16, 8, 16), cute_layouts::mma_sum()));
}

__global__ void load_matrices(uint16_t* values, bool transposed) {
  uint16_t* row = shared_memory<uint16_t>() + 8 * threadIdx.x;
  std::copy_n(values + 8 * threadIdx.x, 8, row);
  Registers& own = reinterpret_cast<Registers*>(values)[threadIdx.x];
  transposed ? ldmatrix_x4_trans(own, row) : ldmatrix_x4(own, row);
}

__global__ void store_matrices(uint16_t* values) {
  uint16_t* row = shared_memory<uint16_t>() + 8 * threadIdx.x;
  const Registers& own = reinterpret_cast<Registers*>(values)[threadIdx.x];
  stmatrix_x4(row, own);
  std::copy_n(row, 8, values + 8 * threadIdx.x);
}

TEST_F(Cute, LdmatrixAndStmatrix) {
  std::vector<uint16_t> rows(256);
  std::iota(rows.begin(), rows.end(), 0);
  for (const bool transposed : {false, true}) {
    const DeviceArray loaded(rows);
    run_kernel(load_matrices, {1, 32, 512}, loaded.data(), transposed);
    EXPECT_EQ(loaded.read(), gather(rows, cute_layouts::ldmatrix(transposed)));
  }
  const DeviceArray stored(gather(rows, cute_layouts::stmatrix()));
  run_kernel(store_matrices, {1, 32, 512}, stored.data());
  EXPECT_EQ(stored.read(), rows);
}

TEST_F(Cute, SwizzlesAndDescriptors) {
  for (const Tile& tile : cute_layouts::wgmma_tiles()) {
    const auto swizzle = static_cast<Swizzle>(tile.swizzle_bits);
    for (uint32_t offset = 0; offset < 4096; ++offset) {
      ASSERT_EQ(swizzled(swizzle, offset), cute_layouts::swizzle(tile.swizzle_bits, offset));
    }
    EXPECT_EQ(wgmma_descriptor(0, swizzle, tile.stride_bytes, tile.leading_bytes),
              tile.descriptors[0]);
  }
}

constexpr int tile_size = 256 * 64;

template <int n, Major major>
__global__ void multiply_tiles(const bf16* in, std::array<uint64_t, 4> descriptors, float* out) {
  bf16* tiles = shared_memory<bf16>();
  if (threadIdx.x == 0) std::copy_n(in, 2 * tile_size, tiles);
  fence_proxy_async();
  __syncthreads();
  float sum[n / 2] = {};
  wgmma_fence(sum);
  for (const uint64_t descriptor : descriptors) {
    wgmma_m64k16<major, major>(sum, descriptor + shared_address(tiles) / 16,
                               descriptor + shared_address(tiles + tile_size) / 16);
  }
  wgmma_commit();
  wgmma_wait<0>(sum);
  std::copy_n(sum, n / 2, out + n / 2 * threadIdx.x);
}

template <int n>
void expect_wgmma_layouts() {
  const std::vector<bf16> a = seeded_values(tile_size, 3);
  const std::vector<bf16> b = seeded_values(tile_size, 4);
  const std::vector<float> expected = gather(product(a, b, 64, n, 64), cute_layouts::wgmma_sum(n));
  for (const Tile& tile : cute_layouts::wgmma_tiles()) {
    std::vector<bf16> laid_out(2 * tile_size);
    for (int index = 0; index < tile_size; ++index) {
      laid_out[tile.places[index]] = a[index];
      laid_out[tile_size + tile.places[index]] = b[index];
    }
    const DeviceArray<float> out(64 * n);
    run_kernel(tile.is_k_major ? multiply_tiles<n, Major::k> : multiply_tiles<n, Major::mn>,
               {1, 128, 4 * tile_size}, DeviceArray(laid_out).data(),
               std::to_array(tile.descriptors), out.data());
    EXPECT_EQ(out.read(), expected)
        << "n " << n << ", k-major " << tile.is_k_major << ", swizzle " << tile.swizzle_bits;
  }
}

TEST_F(Cute, Wgmma) {
  expect_wgmma_layouts<32>();
  expect_wgmma_layouts<64>();
  expect_wgmma_layouts<128>();
  expect_wgmma_layouts<256>();
}

}  // namespace
}  // namespace paraph
