// What kernels do only at a real size: long sums, stores around the caches, and indices past 2^31.
#include <gmock/gmock.h>

#include <vector>

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/check/compare.h"
#include "kernels/device/out_of_memory.h"
#include "kernels/max_pool/max_pool.h"
#include "kernels/warp/warp.h"
#include "tests/devices.h"

namespace paraph {
namespace {

constexpr int side = 1450;
constexpr int rows = side * side;

template <class Kernel>
void run_default(const Kernel& kernel) {
  const Launch launch = candidates(kernel, cpu_device().info()).front();
  const Buffer workspace(cpu_device(), launch.workspace_bytes);
  launch.run({cpu_device(), workspace.data()});
}

// Equal terms all round the same way, so a running sum in f32 would be off by a thousandth or more.
Buffer tenths(int count) {
  Buffer buffer(cpu_device(), count * sizeof(float));
  std::fill_n(as<float>(buffer.data()), count, 0.1F);
  return buffer;
}

TEST(LargeTensors, ColumnSumsHoldOverTwoMillionRows) {
  constexpr int channels = 4;
  const Buffer dy = tenths(rows * channels);
  std::vector<float> dbias(channels);
  run_default(BiasReluBackward{
      .dtype = DType::f32, .shape = {rows, channels}, .dy = dy.data(), .dbias = dbias.data()});
  for (const float sum : dbias) EXPECT_NEAR(sum / rows, 0.1, 1e-6);
}

TEST(LargeTensors, PooledMomentsHoldOverTwoMillionPixels) {
  const PoolShape shape{1, side, side, 1, {3, 3, 2, 2}};
  const Buffer x = tenths(rows);
  *as<float>(x.data()) = 0;  // the pivot, which would otherwise leave only zeros to add
  const Buffer y(cpu_device(), shape.out_count() * sizeof(float));
  float mean = 0;
  float variance = 0;
  float running[2] = {};
  run_default(MaxPoolForward{.dtype = DType::f32,
                             .shape = shape,
                             .x = x.data(),
                             .y = y.data(),
                             .moments = {&mean, &variance, &running[0], &running[1]}});
  EXPECT_NEAR(mean, 0.1, 1e-6);
}

TEST(LargeTensors, StreamedGradientMatchesPlain) {
  const auto pool = std::ranges::find_if(kernel_cases(), [](const KernelCase& kernel_case) {
    return kernel_case.kernel == MaxPoolBackward::name &&
           kernel_case.label.text.starts_with("twin-cnn pool1");
  });
  ASSERT_NE(pool, kernel_cases().end());
  // Twelve images make a dx of just over 12 MiB.
  EXPECT_TRUE(check_variants(*pool, cpu_device(), DType::f32, 12).at(0).passed());
}

using LargeBuffers = DeviceTest;

// Only the one image is touched, so on the CPU the others take no memory.
TEST_P(LargeBuffers, WarpFindsAnImagePastTwoToThe31Bytes) {
  constexpr int length = 32;
  constexpr int pixels = length * length;
  constexpr int image = (1 << 21) + 1;
  constexpr size_t start = size_t{image} * pixels;
  if (device().free_bytes() < 2 * start) GTEST_SKIP() << "too little memory";
  const Buffer corpus(device(), start + pixels + WarpBatch::corpus_slack);
  std::vector<uint8_t> bytes(pixels);
  for (int at = 0; at < pixels; ++at) bytes[at] = at % 251;
  device().upload(corpus.data() + start, bytes.data(), pixels);

  Placement unwarped{.image = image, .gain = 1};
  constexpr float cell = (length - 1.0F) / (mesh_nodes - 1);
  for (int node = 0; node < mesh_nodes * mesh_nodes; ++node) {
    const auto [row, column] = std::div(node, mesh_nodes);
    unwarped.mesh[row][column] = {row * cell, column * cell};
  }
  const Buffer placement(device(), sizeof(Placement));
  device().upload(placement.data(), &unwarped, sizeof(Placement));
  const Buffer y(device(), pixels * sizeof(float));
  const WarpBatch warp{
      DType::f32, 1, length, length, as<uint8_t>(corpus.data()), as<Placement>(placement.data()),
      y.data()};
  const std::vector<Launch> launches = candidates(warp, device().info());
  EXPECT_GT(launches.size(), 1U);
  for (const Launch& launch : launches) {
    const Buffer workspace(device(), launch.workspace_bytes);
    device().fill(y.data(), 0, pixels * sizeof(float));
    launch.run({device(), workspace.data()});
    std::vector<float> values(pixels);
    device().download(values.data(), y.data(), pixels * sizeof(float));
    for (int at = 0; at < pixels; ++at) ASSERT_NEAR(values[at], bytes[at], 0.01) << launch.variant;
  }
}

TEST_P(LargeBuffers, OneThatDoesNotFitSaysHowLargeItIs) {
  EXPECT_THAT([&] { Buffer(device(), 900'000'000'000'000); },
              testing::ThrowsMessage<OutOfMemory>(testing::HasSubstr("900000000 MB needed")));
  EXPECT_NE(Buffer(device(), 1).data(), nullptr);
}

PARAPH_ON_EVERY_DEVICE(LargeBuffers);

}  // namespace
}  // namespace paraph
