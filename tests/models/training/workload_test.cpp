#include "models/training/workload.h"

#include "engine/profile/dry_device.h"
#include "engine/profile/profile.h"
#include "engine/profile/timing.h"
#include "tests/devices.h"

namespace paraph {
namespace {

class Profiler : public DeviceTest {};

TEST_P(Profiler, TimesEveryLaunchOfThePlan) {
  Workload workload({network_named("osvnet"), 6}, {device(), DType::f32});
  const Timing timing = time_plan(workload.plan(), [&] { workload.prepare(); });
  EXPECT_EQ(timing.launch_seconds.size(), workload.plan().launches().size());
  EXPECT_GT(*std::ranges::min_element(timing.launch_seconds), 0);
  EXPECT_GT(timing.step_seconds, 0);
  EXPECT_FALSE(workload.has_diverged());
}

TEST_P(Profiler, LaunchByLaunchIsTheSameStep) {
  const auto second_loss = [](void (*run)(Plan&)) {
    Workload workload({network_named("osvnet"), 6}, {device(), DType::f32});
    for (int step = 0; step < 2; ++step) {
      workload.prepare();
      run(workload.plan());
    }
    return workload.plan().read(0);
  };
  EXPECT_EQ(second_loss(run_in_ranges), second_loss([](Plan& plan) { plan.run(); }));
}

// So the counts, which are made with no GPU, hold for one.
TEST_P(Profiler, CountsWhatThisDeviceWouldLaunch) {
  const DeviceInfo& info = device().info();
  if (info.is_cuda && info.compute_capability < 80)
    GTEST_SKIP() << "needs a CUDA device with sm_80";
  DryDevice dry(info);
  for (const Network& network : networks()) {
    const WorkloadRequest request{network, network.profile_images};
    const StepCounts counts = count_step(request, DType::bf16, true);
    Workload workload(request, {dry, DType::bf16});
    EXPECT_EQ(workload.plan().launches().size(), counts.launches) << network.name;
    EXPECT_EQ(workload.memory().arena, counts.arena_bytes) << network.name;
  }
}

PARAPH_ON_EVERY_DEVICE(Profiler);

constexpr size_t weights = 31'191'104;  // of twin-cnn

TEST(Workload, HoldsEachWeightTwiceInBf16AndAdamHoldsItTwiceMore) {
  DryDevice dry;
  const MemoryUse use = Workload({network_named("twin-cnn"), 2}, {dry, DType::bf16}).memory();
  EXPECT_NEAR(use.weights, 6 * weights, 1e-3 * weights);  // biases have no bf16 copy
  EXPECT_EQ(use.optimizer, 8 * weights);
}

TEST(Workload, HoldsLargeWeightsOnceInInference) {
  DryDevice dry;
  const MemoryUse use = Workload({network_named("twin-cnn"), 1, true}, {dry, DType::bf16}).memory();
  EXPECT_NEAR(use.weights, 2 * weights, 0.1 * weights);
  EXPECT_EQ(use.optimizer, 0);
}

TEST(Counts, OnlyActivationsGrowWithTheBatch) {
  const StepCounts some = count_step({network_named("twin-cnn"), 32}, DType::bf16, true);
  const StepCounts twice = count_step({network_named("twin-cnn"), 64}, DType::bf16, true);
  EXPECT_DOUBLE_EQ(twice.activation_bytes, 2 * some.activation_bytes);
  EXPECT_DOUBLE_EQ(twice.weight_bytes, some.weight_bytes);
}

double fused_share(const char* name, auto StepCounts::*count) {
  const WorkloadRequest request{network_named(name), network_named(name).profile_images};
  return static_cast<double>(count_step(request, DType::bf16, true).*count) /
         static_cast<double>(count_step(request, DType::bf16, false).*count);
}

TEST(Counts, FusionAtLeastHalvesActivationTraffic) {
  EXPECT_LE(fused_share("twin-cnn", &StepCounts::activation_bytes), 0.5);
  EXPECT_LE(fused_share("tssn", &StepCounts::activation_bytes), 0.5);
}

TEST(Counts, FusionAtLeastHalvesActivationMemory) {
  EXPECT_LE(fused_share("twin-cnn", &StepCounts::activation_arena_bytes), 0.5);
  EXPECT_LE(fused_share("tssn", &StepCounts::activation_arena_bytes), 0.5);
}

TEST(Roofline, TheTighterLimitDecides) {
  constexpr Roofline roofline{100, 10};
  EXPECT_EQ(roofline.least_seconds({.flops = 50, .bytes = 20}), 2);
  EXPECT_TRUE(roofline.is_bound_by_memory({.flops = 50, .bytes = 20}));
  EXPECT_EQ(roofline.least_seconds({.flops = 500, .bytes = 20}), 5);
  EXPECT_FALSE(roofline.is_bound_by_memory({.flops = 500, .bytes = 20}));
}

TEST(Quantity, HasThreeDigits) {
  EXPECT_EQ(quantity(0, "FLOP/s"), "0 FLOP/s");
  EXPECT_EQ(quantity(1.234e-6, "s"), "1.23 us");
  EXPECT_EQ(quantity(0.9996, "s"), "1.00 s");
  EXPECT_EQ(quantity(99.96e6, "B"), "100 MB");
  EXPECT_EQ(quantity(798e12, "FLOP/s"), "798 TFLOP/s");
}

}  // namespace
}  // namespace paraph
