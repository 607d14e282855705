// Fused blocks on the tuned rungs. The gradient checks cover them in f64, which only `plain` runs.
#include <gmock/gmock.h>

#include "engine/autograd.h"
#include "engine/fusion.h"
#include "engine/layers.h"
#include "engine/ops/add.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/conv.h"
#include "engine/ops/dropout.h"
#include "engine/ops/lrn.h"
#include "engine/plan.h"
#include "kernels/batch_norm/batch_norm.h"
#include "kernels/check/error.h"
#include "kernels/device/random.h"
#include "tests/devices.h"

namespace paraph {
namespace {

using Tower = Tensor (*)(Layers&, Tensor);

Tensor average_pool_blocks(Layers& layers, Tensor x) {
  for (const int filters : {32, 64}) {
    const std::string number = std::to_string(filters);
    x = relu(layers.conv("conv" + number, x, filters, square_window(3)));
    x = layers.average_pool("pool", layers.batch_norm("norm" + number, x), {2, 2, 2, 2});
    x = layers.dropout("dropout", x, 0.25);
  }
  return x;
}

Tensor max_pool_blocks(Layers& layers, Tensor x) {
  x = lrn(relu(layers.conv("conv1", x, 24, square_window(3))), {.alpha = 8});
  x = layers.dropout("dropout1", layers.max_pool("pool1", x, {3, 3, 2, 2}), 0.3);
  x = layers.batch_norm("norm2", relu(layers.conv("conv2", x, 32, square_window(3, 1, 1))));
  x = layers.dropout("dropout2", layers.max_pool("pool2", x, {3, 3, 2, 2}), 0.3);
  x = relu(layers.conv("conv3", x, 32, square_window(3, 1, 1)));
  return layers.dropout("dropout3", layers.max_pool("pool3", x, {2, 2, 2, 2}), 0.3);
}

Tensor strided_block(Layers& layers, Tensor x) {
  x = relu(layers.conv("conv", x, 32, square_window(3, /*stride=*/2)));
  return layers.dropout("dropout",
                        layers.max_pool("pool", layers.batch_norm("norm", x), {3, 3, 2, 2}), 0.3);
}

// Each ReLU but the last feeds a convolution alone: a plain one, a strided one, and a block's.
Tensor chained_convolutions(Layers& layers, Tensor x) {
  x = relu(layers.conv("conv1", x, 32, square_window(3, 1, 1)));
  x = relu(layers.conv("conv2", x, 32, square_window(3)));
  x = relu(layers.conv("conv3", x, 96, square_window(3, /*stride=*/2)));
  x = relu(layers.conv("conv4", x, 32, square_window(3, 1, 1)));
  return layers.max_pool("pool4", x, {2, 2, 2, 2});
}

// Like the images of a step, this batch comes from a launch and not from an op.
Tensor stem_on_a_batch(Layers& layers, Tensor x) {
  x = strided_block(layers, add(x, x).view(x.shape()));
  return layers.conv("next", x, 32, square_window(3));
}

Tensor random_tensor(Device& device, const Shape& shape, DType dtype = DType::f32) {
  Tensor tensor = Tensor::leaf(device, shape, dtype);
  Random random(1);
  std::vector<double> values(tensor.count());
  for (double& value : values) value = random.uniform(-1, 1);
  tensor.write(values);
  return tensor;
}

// The output of a tower on two images, and then the gradient of each parameter.
Tensors passes_of(Tower tower, Device& device, int side, bool fused, DType dtype = DType::f32) {
  Parameters parameters(device, dtype);
  Layers layers(parameters, Tensor::of_structs<RandomCounter>(device));
  Tensor y = tower(layers, random_tensor(device, {2, side, side, 1}, dtype));
  parameters.initialize(1);
  if (fused) y = fuse(y);
  Tensors results = gradients(y, parameters.trainable(), random_tensor(device, y.shape(), dtype));
  results.insert(results.begin(), y);
  return results;
}

double traffic_of(const Plan& plan) {
  double bytes = 0;
  for (const PlannedLaunch& planned : plan.launches()) bytes += planned.launch.cost.bytes;
  return bytes;
}

class FusedBlocks : public DeviceTest {};
PARAPH_ON_EVERY_DEVICE(FusedBlocks);

TEST_P(FusedBlocks, MatchTheUnfusedOpsAndLaunchNoDropout) {
  for (const Tower tower :
       {average_pool_blocks, max_pool_blocks, chained_convolutions, stem_on_a_batch}) {
    const int side = tower == stem_on_a_batch ? 24 : 22;
    const Tensors results = passes_of(tower, device(), side, true);
    Plan fused(results);
    Plan unfused(passes_of(tower, device(), side, false));
    EXPECT_THAT(fused.listing(), testing::Not(testing::HasSubstr("dropout")));
    fused.run();
    unfused.run();
    for (size_t result = 0; result < results.size(); ++result) {
      EXPECT_LE(relative_error(fused.read(result).data(), unfused.read(result).data(),
                               results[result].count()),
                tolerance_of(DType::f32))
          << "result " << result;
    }
  }
}

// The kernels' own cases give dx memory of its own.
TEST_P(FusedBlocks, GiveTheSameBitsWhereADataGradientWritesOverItsMask) {
  const Tensors results = passes_of(chained_convolutions, device(), 22, true, DType::bf16);
  Tensors with_activations = results;
  for (const Tensor& activation : op_results(results.front()))
    with_activations.push_back(activation);
  for (const char* variant : {"plain", "simd", "winograd", "simd_bf16", "winograd_int16", "tiled",
                              "mma", "wgmma", "wgmma_masked"}) {
    if (!variant_names()[ConvBackwardData::name].contains(variant)) continue;
    VariantChoice choice;
    choice.request(ConvBackwardData::name, variant);
    Plan in_place(results, choice);
    if (in_place.listing().find(variant) == std::string::npos) continue;
    Plan apart(with_activations, choice);
    EXPECT_LT(in_place.arena_bytes(), apart.arena_bytes());
    in_place.run();
    apart.run();
    for (size_t result = 0; result < results.size(); ++result) {
      EXPECT_EQ(in_place.read(result), apart.read(result)) << variant << ", result " << result;
    }
  }
}

// Gammas have both signs, and no running statistic is left at its neutral start.
Tensor inference_of(Tower tower, Device& device, int side) {
  Parameters parameters(device, DType::f32);
  Layers layers(parameters);
  Tensor y = tower(layers, random_tensor(device, {2, side, side, 1}));
  Random random(2);
  for (const Parameter& parameter : parameters.all()) {
    const bool is_variance = parameter.kind == Parameter::Kind::running_variance;
    std::vector<double> values(parameter.value.count());
    for (double& value : values) value = random.uniform(is_variance ? 0.1 : -0.5, 0.5);
    parameter.value.write(values);
  }
  return y;
}

TEST_P(FusedBlocks, FoldTheNormIntoThePoolInInference) {
  for (const Tower tower : {average_pool_blocks, strided_block}) {
    for (const int side : {23, 24}) {  // only the even one has a stem
      const Tensor y = inference_of(tower, device(), side);
      Plan fused({fuse(y)});
      Plan unfused({y});
      EXPECT_THAT(unfused.listing(), testing::HasSubstr("batch_norm"));
      EXPECT_THAT(fused.listing(), testing::Not(testing::HasSubstr("batch_norm")));
      fused.run();
      unfused.run();
      EXPECT_LE(relative_error(fused.read(0).data(), unfused.read(0).data(), y.count()),
                tolerance_of(DType::f32))
          << fused.listing();
    }
  }
}

TEST(FusedBlockPlan, HalvesTrafficAndMemoryWithAveragePools) {
  const Plan fused(passes_of(average_pool_blocks, cpu_device(), 256, true));
  const Plan unfused(passes_of(average_pool_blocks, cpu_device(), 256, false));
  EXPECT_LE(traffic_of(fused), traffic_of(unfused) / 2);
  EXPECT_LE(fused.arena_bytes(), unfused.arena_bytes() / 2);
}

TEST(FusedBlockPlan, RecomputesAFirstLayerWhoseWindowsCoverIt) {
  using testing::HasSubstr;
  const auto listing = [](int side) {
    return Plan(passes_of(strided_block, cpu_device(), side, true)).listing();
  };
  EXPECT_THAT(listing(24), testing::AllOf(HasSubstr("stem_forward"), HasSubstr("stem_backward"),
                                          testing::Not(HasSubstr("conv_"))));
  for (const int side : {22, 23}) EXPECT_THAT(listing(side), testing::Not(HasSubstr("stem")));
}

TEST(FusedBlockPlan, LeavesAReluToTheConvolutionOrThePoolAfterIt) {
  const Plan plan(passes_of(chained_convolutions, cpu_device(), 22, true));
  EXPECT_THAT(plan.listing(), testing::Not(testing::HasSubstr("bias_relu")));
}

TEST(FusedBlockPlan, AddsTheGradientsOfSharedWeightsInOneLaunch) {
  const Tower twice = [](Layers& layers, Tensor x) {
    for (int use = 0; use < 2; ++use) x = layers.conv("shared", x, 1, square_window(3));
    return x;
  };
  const Plan plan(passes_of(twice, cpu_device(), 8, true));
  EXPECT_EQ(plan.launches().back().launch.kernel, "add_many");
  EXPECT_THAT(plan.listing(), testing::Not(testing::HasSubstr("add ")));
}

TEST(FusedBlockPlan, RemakesTheBatchAndTheOutputOfAMaxPoolStem) {
  const Plan plan(passes_of(stem_on_a_batch, cpu_device(), 24, true));
  for (const std::string_view kernel : {Add::name, BatchNormForward::name}) {
    EXPECT_EQ(std::ranges::count_if(
                  plan.launches(),
                  [&](const PlannedLaunch& planned) { return planned.launch.kernel == kernel; }),
              2)
        << kernel;
  }
}

TEST(FusedBlockPlan, WritesOverAnActivationOnlyIfNothingElseNeedsIt) {
  Tensors results = passes_of(average_pool_blocks, cpu_device(), 22, true);
  const Tensor activation = results.front().origin()->traced.saved.front();
  results.push_back(activation);
  Plan plan(results);
  plan.run();
  EXPECT_EQ(plan.read(results.size() - 1), activation.read());
}

}  // namespace
}  // namespace paraph
