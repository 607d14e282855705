// A whole training step is the same on every device, fused or not, and repeats bit for bit.
#include <cmath>

#include "engine/ops/bias_relu.h"
#include "kernels/check/error.h"
#include "tests/devices.h"
#include "tests/models/training/observed_step.h"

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

// A ReLU or a pool whose backward pass goes the way that another step decided.
class Following final : public Op {
 public:
  Following(std::shared_ptr<const Op> op, Tensor decision)
      : op_(std::move(op)), decision_(std::move(decision)) {}

  std::string_view name() const override { return op_->name(); }
  Traced forward(const Tensors& inputs) const override { return op_->forward(inputs); }

  // A ReLU looks at its output, and a pool at the winners that it saved.
  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    return op_->backward(inputs, {decision_, {decision_}}, dy);
  }

 private:
  std::shared_ptr<const Op> op_;
  Tensor decision_;
};

// The unfused step, with the decisions of `other`.
Observation reference_for(const Observation& other, const Network& network, const Recipe& recipe,
                          Device& device, DType precision) {
  ObservedStep step(network, recipe, {device, precision, {.fuse = false}});
  LayerNames names;
  Tensor x = step.step().input();
  for (const Tensor& result : op_results(step.step().loss_graph())) {
    std::shared_ptr<const Op> op = result.origin()->op;
    if (op->name() == "relu") {
      const Tensor output = Tensor::leaf(device, result.shape(), precision);
      output.write(other.at(names.next("relu")).values<double>());
      op = std::make_shared<Following>(op, output);
    } else if (op->name() == "max_pool") {
      const Tensor winners = Tensor::leaf(device, result.shape(), DType::bytes);
      winners.write_structs<std::byte>(other.at(names.next("pool")).bytes);
      op = std::make_shared<Following>(op, winners);
    }
    Tensors inputs = result.origin()->inputs;
    inputs[0] = x;
    x = call_op(op, inputs);
  }
  return step.observe(x);
}

double share_that_differs(const Observed& one, const Observed& other) {
  size_t differing = 0;
  for (size_t index = 0; index < one.bytes.size(); ++index) {
    differing += one.bytes[index] != other.bytes[index] ? 1 : 0;
  }
  return static_cast<double>(differing) / static_cast<double>(one.bytes.size());
}

template <class Real>
double error_of(const Observed& actual, const Observed& reference) {
  return relative_error(actual.values<Real>().data(), reference.values<Real>().data(),
                        count_of(reference.shape));
}

// In bf16 the roundings of all layers add up: on this step, to 6e-2 in PyTorch's own autocast.
double step_tolerance(DType precision) {
  if (precision == DType::bf16) return 0.1;
  return precision == DType::f32 ? tolerance_of(precision) : 1e-11;
}

double largest_of(const Observed& observed) {
  double largest = 0;
  for (const double value : observed.values<double>()) largest = std::max(largest, std::abs(value));
  return largest;
}

// The reference decides for itself on the way forward. So equal outputs of the ReLUs, and nearly
// all winners being equal, show that the decisions it followed backward were sound.
void expect_same(const Observation& actual, const Observation& reference, const Recipe& recipe,
                 DType precision) {
  ASSERT_EQ(actual.size(), reference.size());
  for (const auto& [name, expected] : reference) {
    const Observed& found = actual.at(name);
    ASSERT_EQ(found.shape, expected.shape) << name;
    double error = expected.dtype == DType::bytes ? share_that_differs(found, expected)
                   : precision == DType::f64      ? error_of<double>(found, expected)
                                                  : error_of<float>(found, expected);
    // Moving all embeddings alike changes no distance, so this gradient is truly zero. In bf16 what
    // is left is the rounding of the terms that cancel, and their size is the floor.
    if (precision == DType::bf16 && !recipe.unit_embeddings && name == "gradient.dense2.bias") {
      error = largest_of(found) / largest_of(reference.at("gradient.embeddings"));
    }
    EXPECT_LE(error, step_tolerance(precision)) << name << " in " << name_of(precision);
  }
}

class WholeStep : public DeviceTest {};
PARAPH_ON_EVERY_DEVICE(WholeStep);

TEST_P(WholeStep, MatchesTheUnfusedCpuStepAtFullSize) {
  const Network& network = network_named("twin-cnn");
  for (const DType precision : {DType::f32, DType::bf16}) {
    const Observation seen = ObservedStep(network, best, {device(), precision}).observe();
    expect_same(seen, reference_for(seen, network, best, cpu_device(), DType::f32), best,
                precision);
  }
}

TEST_P(WholeStep, FusedAndUnfusedMatchTheCpuInF64) {
  for (const Recipe& recipe : small.recipes) {
    for (const DType precision : {DType::f64, DType::f32, DType::bf16}) {
      for (const bool fuse : {true, false}) {
        SCOPED_TRACE(fmt::format("recipe {}, fuse {}", recipe.name, fuse));
        const Observation seen =
            ObservedStep(small, recipe, {device(), precision, {fuse}}).observe();
        expect_same(seen, reference_for(seen, small, recipe, cpu_device(), DType::f64), recipe,
                    precision);
      }
    }
  }
}

TEST_P(WholeStep, FusedMatchesUnfused) {
  for (const DType precision : {DType::f64, DType::f32, DType::bf16}) {
    const Observation fused = ObservedStep(small, best, {device(), precision}).observe();
    expect_same(fused, reference_for(fused, small, best, device(), precision), best, precision);
  }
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

struct Way {
  void (Plan::*run)() = &Plan::run;
  Feed::Residence residence = Feed::Residence::device_if_it_fits;
};

// The losses of a few steps, each with its own images, masks and rate, and then all weights.
std::vector<std::byte> bits_of_training(const Backend& backend, const Way& way) {
  ObservedStep observed(small, best, backend, way.residence);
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
