// What could go wrong only where Winograd's points are integers: sums that overflow, magnitudes far
// from one, and values that are not finite.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "kernels/check/error.h"
#include "kernels/conv/conv.h"
#include "kernels/device/random.h"
#include "kernels/matmul/winograd.h"

namespace paraph {
namespace {

using Values = std::vector<bf16>;

// Two images of one tile each.
constexpr ConvShape shape{2, 6, 6, matmul::max_integer_depth, 32, square_window(3)};

Values values_of(int64_t count, const std::function<double(int64_t)>& at) {
  Values values(count);
  for (int64_t index = 0; index < count; ++index) values[index] = bf16(at(index));
  return values;
}

Values normal(int64_t count, double deviation) {
  Random random(count);
  return values_of(count, [&](int64_t /*index*/) { return deviation * random.normal(); });
}

Values convolve(const char* variant, const Values& x, const Values& weight) {
  Values y(shape.out_count());
  Device& device = cpu_device();
  VariantChoice choice;
  choice.request(ConvForward::name, variant);
  const std::vector<Launch> launches =
      candidates(ConvForward{DType::bf16, shape, false, x.data(), weight.data(), nullptr, y.data()},
                 device.info());
  const Launch& launch = choice.choose(launches);
  EXPECT_EQ(launch.variant, variant);
  const Buffer workspace(device, launch.workspace_bytes);
  launch.run({device, workspace.data()});
  return y;
}

double error_of(const Values& x, const Values& weight) {
  return relative_error(convolve("winograd_int16", x, weight).data(),
                        convolve("plain", x, weight).data(), shape.out_count());
}

// Those of one row of B', along both sides of an image.
int worst_sign(int64_t index) {
  constexpr int signs[]{1, -1, -1, 1, 1, 1};
  const int64_t pixel = index / shape.channels;
  return signs[pixel % 6] * signs[pixel / 6 % 6];
}

class IntegerPoints : public testing::Test {
  void SetUp() override {
    if (matmul::bf16_multiplier() == nullptr) GTEST_SKIP() << "no AVX-512 BF16";
  }
};

// All channels agree, so a point's sum is at its bound. With one channel alone, so is the point.
TEST_F(IntegerPoints, DoNotOverflowOnTheWorstSigns) {
  for (const int channels : {1, shape.channels}) {
    const Values x = values_of(shape.in_count(), [&](int64_t index) {
      return index % shape.channels < channels ? worst_sign(index) : 0;
    });
    const Values weight = values_of(
        shape.weight_count(), [&](int64_t index) { return index % shape.channels < channels; });
    EXPECT_LE(error_of(x, weight), tolerance_of(DType::bf16)) << channels;
  }
}

TEST_F(IntegerPoints, TakeAnyMagnitude) {
  for (const double size : {0.0, 1e-25, 1.0, 1e25}) {
    const Values weight = normal(shape.weight_count(), size == 0 ? 0 : 1 / size);
    EXPECT_LE(error_of(normal(shape.in_count(), size), weight), tolerance_of(DType::bf16)) << size;
  }
}

// The inputs are finite, and a point is not.
TEST_F(IntegerPoints, DoNotTakeAnOverflowedPointForZero) {
  const Values x =
      values_of(shape.in_count(), [](int64_t index) { return 1e38 * worst_sign(index); });
  for (const bf16 y : convolve("winograd_int16", x, normal(shape.weight_count(), 1e-20))) {
    ASSERT_FALSE(std::isfinite(y));
  }
}

TEST_F(IntegerPoints, PassOnWhatIsNotFiniteButNotToAnotherImageOrFilter) {
  const Values x = normal(shape.in_count(), 1);
  const Values weight = normal(shape.weight_count(), 1);
  const Values clean = convolve("winograd_int16", x, weight);
  for (const float fault : {NAN, -INFINITY}) {
    const auto spoiled = [&](Values values) {
      values[3] = bf16(fault);
      return values;
    };
    const Values by_input = convolve("winograd_int16", spoiled(x), weight);
    const Values by_weight = convolve("winograd_int16", x, spoiled(weight));
    EXPECT_FALSE(std::isfinite(by_input.front()));
    EXPECT_FALSE(std::isfinite(by_weight.front()));
    EXPECT_EQ(by_input.back().bits, clean.back().bits);
    EXPECT_EQ(by_weight.back().bits, clean.back().bits);
  }
}

}  // namespace
}  // namespace paraph
