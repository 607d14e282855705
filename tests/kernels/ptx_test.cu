#include "kernels/device/ptx.cuh"
#include "tests/kernels/ptx_fixture.cuh"

namespace paraph {
namespace {

using Ptx = NeedsCard<75>;
using PtxSm80 = NeedsCard<80>;

std::vector<uint32_t> seeded_words(size_t count) {
  Random random(1);
  std::vector<uint32_t> words(count);
  for (uint32_t& word : words) word = static_cast<uint32_t>(random.bits());
  return words;
}

constexpr int lane_results = 9;

__global__ void exchange(const uint32_t* in, uint32_t* out, int width) {
  const unsigned lane = threadIdx.x;
  const uint32_t own = in[lane];
  out += lane * lane_results;
  out[0] = __shfl_sync(~0U, own, own % 64, width);
  out[1] = __shfl_up_sync(~0U, own, 3, width);
  out[2] = __shfl_down_sync(~0U, own, 5, width);
  out[3] = __shfl_xor_sync(~0U, own, 6, width);
  out[4] = __shfl_xor_sync(~0U, own, 17, width);
  out[5] = __shfl_xor_sync(lane < 16 ? 0x0000ffffU : 0xffff0000U, own, 1, width);
  out[6] = __ballot_sync(~0U, own % 3 == 0) ^ __any_sync(~0U, lane == 7) ^
           2 * __all_sync(~0U, lane != 7);
  out[7] = __byte_perm(own, in[lane + 32], in[lane + 64] & 0x7777);
  out[8] = __umulhi(own, in[lane + 32]);
}

TEST_F(Ptx, Shuffles) {
  const DeviceArray in(seeded_words(96));
  const DeviceArray<uint32_t> out(32 * lane_results);
  Fixture fixture;
  for (const int width : {32, 16, 4}) {
    run_kernel(exchange, {1, 32}, in.data(), out.data(), width);
    fixture.add(fmt::format("width {}", width), out);
  }
  fixture.check();
}

__global__ void pack(const uint32_t* in, uint32_t* out) {
  out[threadIdx.x] =
      pack_bf16x2(__uint_as_float(in[2 * threadIdx.x]), __uint_as_float(in[2 * threadIdx.x + 1]));
}

TEST_F(Ptx, PackBf16) {
  // Ties to even both ways, overflow, infinity, NaNs, a subnormal and a negative zero.
  std::vector<uint32_t> words = {0x3f808000, 0x3f818000, 0x7f7fffff, 0xff800000,
                                 0x7f800001, 0xffffffff, 0x00018000, 0x80000000};
  for (const uint32_t word : seeded_words(120)) words.push_back(word);
  const DeviceArray in(words);
  const DeviceArray<uint32_t> out(64);
  run_kernel(pack, {1, 64}, in.data(), out.data());
  Fixture fixture;
  fixture.add("pairs", out);
  fixture.check();
}

__global__ void load_matrices(const uint4* in, uint4* out, bool transposed) {
  uint4* rows = shared_memory<uint4>();
  rows[threadIdx.x] = in[threadIdx.x];
  __syncwarp();
  const uint4* row = rows + threadIdx.x * 13 % 32;
  uint32_t loaded[4];
  transposed ? ldmatrix_x4_trans(loaded, row) : ldmatrix_x4(loaded, row);
  out[threadIdx.x] = make_uint4(loaded[0], loaded[1], loaded[2], loaded[3]);
}

TEST_F(Ptx, Ldmatrix) {
  const DeviceArray in(seeded_words(128));
  const DeviceArray<uint4> out(32);
  Fixture fixture;
  for (const bool transposed : {false, true}) {
    run_kernel(load_matrices, {1, 32, 512}, reinterpret_cast<uint4*>(in.data()), out.data(),
               transposed);
    fixture.add(transposed ? "transposed" : "plain", out);
  }
  fixture.check();
}

__global__ void copy_two_groups(const uint4* in, uint4* out) {
  uint4* staged = shared_memory<uint4>();
  for (unsigned at = threadIdx.x; at < 64; at += 32) {
    cp_async_16(staged + at, in + at, at % 5 != 0);
    cp_async_commit();
  }
  cp_async_wait<1>();
  __syncwarp();
  out[threadIdx.x] = staged[31 - threadIdx.x];
  cp_async_wait<0>();
  __syncwarp();
  out[32 + threadIdx.x] = staged[63 - threadIdx.x];
}

TEST_F(PtxSm80, CpAsync) {
  const DeviceArray in(seeded_words(256));
  const DeviceArray<uint4> out(64);
  run_kernel(copy_two_groups, {1, 32, 1024}, reinterpret_cast<uint4*>(in.data()), out.data());
  Fixture fixture;
  fixture.add("with zero fill", out);
  fixture.check();
}

__global__ void add_pairs_where_equal(const uint32_t* in, uint32_t* out) {
  in += threadIdx.x;
  out[threadIdx.x] = add_where_equal(in[0], in[32], in[64], in[96]);
}

TEST_F(PtxSm80, AddWhereEqual) {
  constexpr size_t count = 64;
  std::vector<bf16> values = seeded_values(4 * count, 7);
  std::vector<float> expected;
  for (size_t at = 0; at < count; ++at) {
    // Some are equal, so that the halves of a word meet in every way. The others differ by the
    // last bit or in the exponent.
    const float left = 1 + std::abs(values[2 * count + at]);
    bf16& right = values[3 * count + at] = values[2 * count + at] = bf16(left);
    const bool is_equal = at % 3 == 0 || at % 10 == 1;
    if (!is_equal) right.bits += at % 3 == 1 ? 1 : 0x80;
    values[count + at] = bf16(values[count + at] / 7.0F);  // so that sums are rounded
    expected.push_back(bf16(values[at] + (is_equal ? float{values[count + at]} : 0.0F)));
  }
  const DeviceArray in(values);
  const DeviceArray<bf16> out(count);
  run_kernel(add_pairs_where_equal, {1, 32}, reinterpret_cast<uint32_t*>(in.data()),
             reinterpret_cast<uint32_t*>(out.data()));
  const std::vector<bf16> sums = out.read();
  EXPECT_EQ(std::vector<float>(sums.begin(), sums.end()), expected);
  Fixture fixture;
  fixture.add("bf16x2", out);
  fixture.check_if_recorded();
}

__global__ void multiply(const uint32_t* in, float4* out) {
  in += 6 * threadIdx.x;
  const uint32_t a[4] = {in[0], in[1], in[2], in[3]};
  float sum[4] = {1, 2, 3, static_cast<float>(threadIdx.x)};
  mma_m16n8k16(sum, a, in[4], in[5]);
  out[threadIdx.x] = make_float4(sum[0], sum[1], sum[2], sum[3]);
}

TEST_F(PtxSm80, Mma) {
  const DeviceArray in(seeded_values(32 * 12, 2));
  const DeviceArray<float4> out(32);
  run_kernel(multiply, {1, 32}, reinterpret_cast<uint32_t*>(in.data()), out.data());
  Fixture fixture;
  fixture.add("m16n8k16", out);
  fixture.check();
}

}  // namespace
}  // namespace paraph
