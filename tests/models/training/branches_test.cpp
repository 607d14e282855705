// A step in branches gives the bits that it gives in one line. The emulator shuffles the branches,
// and a real GPU runs every network at its full size.
#include "engine/branches.h"

#include <gmock/gmock.h>

#include "engine/ops/add.h"
#include "engine/ops/bias_relu.h"
#include "models/training/random_step.h"
#include "tests/models/training/observed_step.h"

namespace paraph {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Dependencies, JoinLaunchesOfWhichOneWritesWhatBothTouch) {
  std::array<std::byte, 64> memory{};
  const auto reads = [&](int at) { return Access{&memory[at], 8, DType::bytes, true, false}; };
  const auto writes = [&](int at) { return Access{&memory[at], 8, DType::bytes, false, true}; };
  const auto using_scratch = [&](int at) {
    return PlannedLaunch{.launch = {.workspace_bytes = 8}, .workspace = &memory[at]};
  };
  const std::vector<PlannedLaunch> launches{{.operands = {writes(0)}},
                                            {.operands = {reads(0), writes(8)}},
                                            {.operands = {reads(0), writes(16)}},
                                            {.operands = {writes(0)}},
                                            {.operands = {writes(23)}},
                                            using_scratch(40),
                                            using_scratch(48),
                                            using_scratch(40)};
  EXPECT_THAT(dependencies_of(launches),
              ElementsAre(IsEmpty(), ElementsAre(0), ElementsAre(0), ElementsAre(2, 1),
                          ElementsAre(2), IsEmpty(), IsEmpty(), ElementsAre(5)));
}

class CudaBranches : public testing::Test {
 protected:
  void SetUp() override {
    if (cuda_device_count() == 0) GTEST_SKIP() << "needs a CUDA device";
  }

  static bool is_emulated() { return cuda_device().info().is_emulated; }
  static Network sized(const Network& network) { return is_emulated() ? shrunk(network) : network; }
  static Backend backend(bool in_branches, bool fuse = true) {
    return {cuda_device(), DType::bf16, {.fuse = fuse, .in_branches = in_branches}};
  }

  static std::vector<std::vector<std::byte>> bits_of(const Network& network, const Backend& backend,
                                                     int steps) {
    RandomStep step(network, backend, round_up(network.profile_images, group_size(network)));
    std::vector<std::vector<std::byte>> bits;
    for (int done = 0; done < steps; ++done) {
      step.prepare();
      step.plan().run();
      bits.push_back(step.plan().read_bytes(0));
    }
    EXPECT_FALSE(step.step().optimizer().has_diverged());
    for (const Parameter& parameter : step.step().parameters().all()) {
      bits.push_back(parameter.value.read_bytes());
    }
    return bits;
  }
};

TEST_F(CudaBranches, TrainEveryNetworkToTheSameBits) {
  const int steps = is_emulated() ? 1 : 30;
  for (const Network& each : networks()) {
    // The other three are made of the same launches, and are slow to emulate.
    if (is_emulated() && each.name.starts_with("idn-")) continue;
    const Network network = sized(each);
    EXPECT_TRUE(bits_of(network, backend(true), steps) == bits_of(network, backend(false), steps))
        << network.name;
  }
}

TEST_F(CudaBranches, KeepTheBitsOverManyOrders) {
  const Network network = sized(network_named("osvnet"));
  for (const bool fuse : {true, false}) {
    EXPECT_TRUE(bits_of(network, backend(true, fuse), 12) ==
                bits_of(network, backend(false, fuse), 12));
  }
}

// The networks above are too small on the emulator for their buffers to share memory.
TEST_F(CudaBranches, ALaunchWaitsForTheReadersOfTheMemoryThatItTakesOver) {
  const Tensor x = Tensor::leaf(cuda_device(), {4100, 64}, DType::f32);
  x.write(std::vector<float>(x.count(), 1));
  const Tensor first = relu(relu(x));
  const Tensor second = add(x, x);
  Plan plan({first, second}, {}, /*in_branches=*/true);
  ASSERT_EQ(plan.arena_bytes(), 2 * x.bytes());
  for (int replay = 0; replay < 16; ++replay) {
    plan.run();
    EXPECT_EQ(plan.read(0).back(), 1);
    EXPECT_EQ(plan.read(1).back(), 2);
  }
}

// Otherwise the tests above would pass on a graph that is one line.
TEST_F(CudaBranches, ShortenTheLongestChainOfLaunches) {
  const Network& network = network_named("osvnet");
  RandomStep step(network, backend(true), network.profile_images);
  std::vector<size_t> chains;
  for (const std::vector<size_t>& earlier : dependencies_of(step.plan().launches())) {
    size_t longest = 0;
    for (const size_t at : earlier) longest = std::max(longest, chains[at]);
    chains.push_back(longest + 1);
  }
  RecordProperty("chain", fmt::format("{} of {}", chains.back(), chains.size()));
  EXPECT_LE(chains.back() + 4, chains.size());
}

}  // namespace
}  // namespace paraph
