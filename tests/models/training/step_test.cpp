// A whole training step is the same on every device, fused or not, and repeats bit for bit.
#include "engine/ops/bias_relu.h"
#include "models/training/study.h"
#include "tests/devices.h"
#include "tests/models/training/same_decisions.h"
#include "tests/models/training/step_errors.h"

namespace paraph {
namespace {

// Every kind of block that twin-cnn has, at a hundredth of its cost.
Tensors encode_small(Layers& layers, Tensor x) {
  constexpr PoolWindow pool{3, 3, 2, 2};
  x = relu(layers.conv("conv1", x, 32, square_window(3, /*stride=*/2)));
  x = layers.max_pool("pool1", layers.batch_norm("norm1", x), pool);
  x = layers.dropout("dropout1", x, 0.3);
  x = relu(layers.conv("conv2", x, 32, square_window(3, 1, /*pad=*/2)));
  x = relu(layers.conv("conv3", x, 64, square_window(3, 1, /*pad=*/1)));
  x = layers.dropout("dropout3", layers.max_pool("pool3", x, pool), 0.3);
  x = relu(layers.dense("dense1", x, 64));
  return {layers.dense("dense2", x, 32)};
}

const Network small{"small", 23, 31, 4, encode_small, twin_cnn().recipes};
const Recipe& best = small.recipe("best");

constexpr bool fused = true;
constexpr bool unfused = false;

// Steps of one network and recipe, set against the CPU's unfused one.
class Comparison {
 public:
  Comparison(Network network, std::string_view recipe, DType reference_precision)
      : network_(std::move(network)), recipe_(recipe), reference_precision_(reference_precision) {}

  Errors errors(const Backend& backend, uint64_t seed = 0) {
    Observation& reference = references_[seed];
    if (reference.empty()) reference = run({cpu_device(), reference_precision_, {unfused}}, seed);
    return errors_of(run(backend, seed), reference);
  }

  void check_f32(Device& device, bool fuse) {
    expect_same_in_f32([&](uint64_t seed) { return errors({device, DType::f32, {fuse}}, seed); });
  }

  // The yardstick is the CPU's unfused step, which tests/twins holds to PyTorch's autocast.
  void check_bf16(Device& device, bool fuse) {
    expect_within_on_some_input(bf16_multiple, [&](uint64_t seed) {
      return multiples_of(errors({cpu_device(), DType::bf16, {unfused}}, seed),
                          errors({device, DType::bf16, {fuse}}, seed));
    });
  }

 private:
  Observation run(const Backend& backend, uint64_t seed) const {
    return ObservedStep(network_, network_.recipe(recipe_), backend, seed).observe();
  }

  Network network_;
  std::string_view recipe_;
  DType reference_precision_;
  std::map<uint64_t, Observation> references_;
};

class WholeStep : public DeviceTest {};
PARAPH_ON_EVERY_DEVICE(WholeStep);

TEST_P(WholeStep, FusedMatchesUnfusedInEveryNetwork) {
  for (const Network& network : networks()) {
    SCOPED_TRACE(network.name);
    Comparison comparison(shrunk(network), network.defining_recipe().name, DType::f32);
    comparison.check_f32(device(), fused);
    comparison.check_bf16(device(), fused);
  }
}

TEST_P(WholeStep, FusedAndUnfusedMatchTheCpuInF64) {
  for (const Recipe& recipe : small.recipes) {
    Comparison comparison(small, recipe.name, DType::f64);
    for (const bool fuse : {fused, unfused}) {
      SCOPED_TRACE(fmt::format("recipe {}, fuse {}", recipe.name, fuse));
      EXPECT_EQ(beyond(1e-11, comparison.errors({device(), DType::f64, {fuse}})), Errors{});
      comparison.check_f32(device(), fuse);
      comparison.check_bf16(device(), fuse);
    }
  }
}

TEST_P(WholeStep, MatchesTheUnfusedCpuStepAtFullSize) {
  const Network network = with_four_images(twin_cnn());
  const auto step_on = [&](Device& on, bool fuse) {
    return ObservedStep(network, best, {on, DType::f32, {fuse}});
  };
  ObservedStep reference = step_on(cpu_device(), unfused);
  const Tensor loss = following(reference.step(), step_on(device(), fused).loss());
  const Errors errors =
      errors_of(step_on(device(), fused).observe(), observe(reference.step(), loss));
  EXPECT_EQ(beyond(f32_tolerance, errors), Errors{});
  Comparison(network, "best", DType::f32).check_bf16(device(), fused);
}

// The tests above watch a plan of their own. This ties it to the one that trains.
TEST_P(WholeStep, TrainingAppliesTheObservedGradients) {
  Recipe recipe = best;
  recipe.optimizer = {.rule = UpdateRule::sgd};
  const Backend backend{device(), DType::f32};
  const Observation seen = ObservedStep(small, recipe, backend).observe();

  ObservedStep observed(small, recipe, backend);
  TrainingStep& step = observed.step();
  Parameters before(device(), DType::f32);
  before.copy_from(step.parameters());
  step.prepare(observed.batch(0), 0, /*learning_rate=*/1);
  step.run();
  EXPECT_EQ(step.loss(), seen.at("loss").values<float>()[0]);
  for (const Parameter& parameter : before.all()) {
    if (!parameter.is_trainable()) continue;
    std::vector<float> expected = parameter.value.read();
    std::ranges::transform(expected, seen.at("gradient." + parameter.name).values<float>(),
                           expected.begin(), std::minus{});
    const Tensor after =
        step.parameters().get(parameter.name, parameter.kind, parameter.value.shape());
    EXPECT_TRUE(after.read() == expected) << parameter.name;
  }
}

TEST(Recipes, OnlyAShortRunOfBestLeavesDropoutOut) {
  const auto dropouts_in = [](const Recipe& recipe) {
    const Backend backend{cpu_device(), DType::f32};
    const Verifier verifier = Verifier::of(small, recipe);
    Corpus corpus;
    corpus.pixels.resize(size_t{11} * small.height * small.width);
    TrainingStep step(verifier, recipe, backend, Samples::of(corpus),
                      ObservedStep(small, recipe, backend).batch(0), 0);
    return std::ranges::count_if(op_results(step.loss_graph()), [](const Tensor& result) {
      return result.origin()->op->name() == "dropout";
    });
  };
  const Budget brief{.steps = 40};
  EXPECT_EQ(dropouts_in(recipe_for(small, "best", {})), 2);
  EXPECT_EQ(dropouts_in(recipe_for(small, "best", {.budget = brief})), 0);
  EXPECT_EQ(dropouts_in(recipe_for(small, "best", {.dropout = true, .budget = brief})), 2);
  EXPECT_EQ(dropouts_in(recipe_for(small, "paper", {.budget = brief})), 2);
}

struct Way {
  void (Plan::*run)() = &Plan::run;
  Feed::Residence residence = Feed::Residence::device_if_it_fits;
};

// The losses of a few steps, each with its own images, masks and rate, and then all weights.
std::vector<std::byte> bits_of_training(const Backend& backend, const Way& way) {
  ObservedStep observed(small, best, backend, /*seed=*/0, way.residence);
  TrainingStep& step = observed.step();
  std::vector<std::byte> bits;
  const auto append = [&](const std::vector<std::byte>& more) {
    bits.insert(bits.end(), more.begin(), more.end());
  };
  for (int number = 0; number < 4; ++number) {
    step.prepare(observed.batch(number), number, 1e-4 * (number + 1));
    (step.plan().*way.run)();
    append(step.plan().read_bytes(0));
  }
  EXPECT_FALSE(step.optimizer().has_diverged());
  for (const Parameter& parameter : step.parameters().all()) append(parameter.value.read_bytes());
  return bits;
}

void expect_the_usual_bits(Device& device, const Way& way) {
  for (const DType precision : {DType::f32, DType::bf16}) {
    const Backend backend{device, precision};
    EXPECT_TRUE(bits_of_training(backend, way) == bits_of_training(backend, {}))
        << name_of(precision);
  }
}

TEST_P(WholeStep, TwoRunsOfOneSeedAreEqual) { expect_the_usual_bits(device(), {}); }

TEST_P(WholeStep, AReplayedGraphEqualsSingleLaunches) {
  expect_the_usual_bits(device(), {.run = &Plan::run_one_by_one});
}

TEST_P(WholeStep, ACorpusOnTheDeviceEqualsOneStagedFromTheHost) {
  expect_the_usual_bits(device(), {.residence = Feed::Residence::host});
}

// Equal bits would also come from two ways that both ignored the step's number.
TEST_P(WholeStep, AReplayDrawsTheMasksOfItsStep) {
  ObservedStep observed(small, best, {device(), DType::f32});
  const auto loss_at = [&](int number) {
    observed.step().prepare(observed.batch(0), number, /*learning_rate=*/0);
    observed.step().run();
    return observed.step().loss();
  };
  const float first = loss_at(0);
  EXPECT_NE(loss_at(1), first);
  EXPECT_EQ(loss_at(0), first);
}

}  // namespace
}  // namespace paraph
