// What the CPU's kernels do only at a real batch's size: long sums, and stores around the caches.
#include <gtest/gtest.h>

#include <vector>

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/check/compare.h"
#include "kernels/max_pool/max_pool.h"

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

}  // namespace
}  // namespace paraph
