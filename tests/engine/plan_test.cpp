#include "engine/plan.h"

#include "engine/arena.h"
#include "engine/layers.h"
#include "engine/ops/add.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/conv.h"
#include "engine/ops/upsample.h"
#include "engine/schedule.h"
#include "engine/step.h"
#include "kernels/device/random.h"
#include "tests/devices.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Tensor holding(Device& device, const Shape& shape, const std::vector<float>& values) {
  Tensor tensor = Tensor::leaf(device, shape, DType::f32);
  tensor.write(values);
  return tensor;
}

std::vector<std::string_view> kernels_of(const Plan& plan) {
  std::vector<std::string_view> names;
  for (const PlannedLaunch& planned : plan.launches()) names.push_back(planned.launch.kernel);
  return names;
}

TEST(Arena, BuffersThatLiveTogetherNeverOverlap) {
  Random random(3);
  std::vector<Lifetime> buffers;
  size_t total = 0;
  for (int index = 0; index < 300; ++index) {
    const int first = random.below(100);
    buffers.push_back({size_t{1} + random.below(100000), first, first + random.below(12)});
    total += buffers.back().bytes;
  }
  const ArenaLayout layout = lay_out_arena(buffers);
  for (size_t one = 0; one < buffers.size(); ++one) {
    const size_t end = layout.offsets[one] + buffers[one].bytes;
    EXPECT_EQ(layout.offsets[one] % 256, 0U);
    EXPECT_LE(end, layout.bytes);
    for (size_t other = 0; other < one; ++other) {
      if (buffers[one].last < buffers[other].first || buffers[other].last < buffers[one].first)
        continue;
      EXPECT_TRUE(end <= layout.offsets[other] ||
                  layout.offsets[other] + buffers[other].bytes <= layout.offsets[one]);
    }
  }
  EXPECT_LT(layout.bytes, total / 4);
}

using Planner = DeviceTest;

TEST_P(Planner, AChainNeedsTwoBuffers) {
  Tensor x = Tensor::zeros(device(), {64, 64}, DType::f32);
  for (int link = 0; link < 10; ++link) x = relu(x);
  EXPECT_EQ(Plan({x}).arena_bytes(), 2 * x.bytes());
}

TEST_P(Planner, EachRunReadsTheLeavesAsTheyAre) {
  const Tensor x = holding(device(), {2}, {-1, 2});
  Plan first({add(relu(x), x)});
  first.run();
  EXPECT_THAT(first.read(0), ElementsAre(-1, 4));
  Plan moved = std::move(first);
  x.write(std::vector<float>{3, -4});
  moved.run();
  EXPECT_THAT(moved.read(0), ElementsAre(6, -4));
}

TEST_P(Planner, ConvolutionBiasAndReluAreOneLaunch) {
  Parameters parameters(device(), DType::f32);
  Layers layers(parameters);
  const Tensor sums =
      layers.conv("conv", Tensor::zeros(device(), {1, 5, 5, 8}, DType::f32), 8, square_window(3));
  EXPECT_THAT(kernels_of(plan_inference({relu(sums)})), ElementsAre("conv_forward"));
  EXPECT_EQ(plan_inference({relu(sums)}, {.fuse = false}).launches().size(), 3U);
  // A value that something else reads must exist.
  EXPECT_GT(plan_inference({relu(sums), sums}).launches().size(), 1U);
}

TEST_P(Planner, FusingTwiceChangesNothing) {
  const Tensor x = holding(device(), {1, 1, 1, 1}, {1});
  const Tensor other = holding(device(), {1, 1, 2, 1}, {10, 20});
  const Tensor sum = add(add(upsample(x, 1, 2, Upsampling::nearest), other), other);
  EXPECT_THAT(fuse(fuse(sum)).read(), ElementsAre(21, 41));
}

TEST_P(Planner, AGradientThatNobodyWantsIsNotComputed) {
  const Tensor x = Tensor::zeros(device(), {1, 5, 5, 8}, DType::f32);
  const Tensor weight = Tensor::zeros(device(), {8, 3, 3, 8}, DType::f32);
  const Tensor y = conv(x, weight, square_window(3));
  const Plan plan(gradients(y, {weight}, Tensor::zeros(device(), y.shape(), DType::f32)));
  EXPECT_THAT(kernels_of(plan), ElementsAre("conv_backward_weights"));
}

TEST_P(Planner, TakesTheVariantAskedFor) {
  const Tensor y = relu(Tensor::zeros(device(), {8, 64}, DType::f32));
  VariantChoice choice;
  EXPECT_NE(Plan({y}, choice).launches()[0].launch.variant, "plain");
  choice.request("bias_relu", "plain");
  EXPECT_EQ(Plan({y}, choice).launches()[0].launch.variant, "plain");
  EXPECT_THAT(refusal([&] { choice.request("conv", "fastest"); }), HasSubstr("plain"));
  EXPECT_THAT(refusal([&] { choice.request("con", "plain"); }), HasSubstr("conv_forward"));
}

TEST_P(Planner, AGradientThatIsNotFiniteSkipsTheUpdate) {
  const Tensor weight = holding(device(), {2}, {1, 2});
  const Tensor gradient = holding(device(), {2}, {1, 1});
  const Optimizer optimizer({weight}, {.rule = UpdateRule::sgd, .first_decay = 0});
  Plan plan({optimizer.update({gradient})});
  optimizer.set_step(0, 0.5);
  plan.run();
  EXPECT_FALSE(optimizer.has_diverged());
  gradient.write(std::vector<float>{1, std::nanf("")});
  plan.run();
  EXPECT_TRUE(optimizer.has_diverged());
  EXPECT_THAT(weight.read(), ElementsAre(0.5, 1.5));
}

PARAPH_ON_EVERY_DEVICE(Planner);

TEST(ShapeRules, NameTheLayerAndTheFault) {
  Parameters parameters(cpu_device(), DType::f32);
  Layers layers(parameters);
  const Tensor x = Tensor::zeros(cpu_device(), {1, 2, 2, 3}, DType::f32);
  EXPECT_THAT(refusal([&] { layers.conv("first", x, 4, square_window(3)); }),
              HasSubstr("first: a convolution's window is larger"));
  EXPECT_THAT(refusal([&] { add(x, Tensor::zeros(cpu_device(), {2}, DType::f32)); }),
              HasSubstr("must be 1x2x2x3, not 2"));
  EXPECT_THAT(refusal([&] { add(x, Tensor::zeros(cpu_device(), x.shape(), DType::bf16)); }),
              HasSubstr("bf16"));
  EXPECT_THAT(refusal([] {
                Tensor::leaf(cpu_device(), {65536, 32768}, DType::bf16);
              }),
              HasSubstr("2^31"));
}

TEST(Schedules, GiveTheirRates) {
  const Schedule cycle{.kind = Schedule::Kind::one_cycle, .rate = 2, .warm_up = 0.2};
  EXPECT_DOUBLE_EQ(cycle.rate_at(0.1, 0), 1);
  EXPECT_DOUBLE_EQ(cycle.rate_at(0.2, 0), 2);
  EXPECT_DOUBLE_EQ(cycle.rate_at(0.6, 0), 1);
  EXPECT_NEAR(cycle.rate_at(1, 0), 0, 1e-12);
  EXPECT_DOUBLE_EQ((Schedule{.kind = Schedule::Kind::plateau, .rate = 1}).rate_at(0.5, 2), 0.01);
  EXPECT_DOUBLE_EQ(Schedule{.rate = 3}.rate_at(0.9, 4), 3);
}

}  // namespace
}  // namespace paraph
