#include "engine/check/gradient_check.h"

#include <gmock/gmock.h>

#include <sstream>

#include "engine/autograd.h"
#include "engine/check/gradients_match.h"
#include "engine/ops/add.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/contrastive.h"
#include "engine/ops/unit_length.h"
#include "tests/devices.h"

namespace paraph {
namespace {

using GradientCheck = DeviceTest;

TEST_P(GradientCheck, EveryLayerMatchesCentralDifferences) {
  for (const LayerCase& layer_case : layer_cases()) {
    for (const Check& check : check_gradients(layer_case, device())) {
      EXPECT_TRUE(check.passed()) << check.layer << ", " << check.shape << ", " << check.variant
                                  << ": off by " << check.error << " in " << check.worst;
    }
  }
}

TEST(LayerCases, EveryOpFileHasOne) {
  std::istringstream files(PARAPH_OP_FILES);
  int count = 0;
  for (std::string layer; files >> layer; ++count) {
    EXPECT_GT(std::ranges::count(layer_cases(), layer, &LayerCase::layer), 0) << layer;
  }
  EXPECT_GT(count, 0);
}

TEST(LayerCases, ThoseOfFusedOpsAreCheckedFused) {
  for (const LayerCase& layer_case : layer_cases()) {
    const bool fuses = layer_case.layer.starts_with("conv_") ||
                       layer_case.layer == "squeeze_excite" ||
                       layer_case.shape == "a mask from logits" || layer_case.shape == "and a sum";
    if (!fuses) continue;
    EXPECT_EQ(check_gradients(layer_case, cpu_device()).back().variant, "fused");
  }
}

// Doubles its input, and multiplies its gradient by whatever it is told.
class Doubling final : public Op {
 public:
  explicit Doubling(double slope) : slope_(slope) {}

  std::string_view name() const override { return "doubling"; }
  Traced forward(const Tensors& inputs) const override { return {scaled(inputs[0], 2)}; }
  Tensors backward(const Tensors& /*inputs*/, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    return {scaled(dy, slope_)};
  }

 private:
  static Tensor scaled(const Tensor& x, double by) {
    const Tensor factor = Tensor::leaf(x.device(), {1}, x.dtype());
    factor.write(std::vector{by});
    KernelCall call(x.device(), Scale{x.dtype(), x.count()});
    call.reads(call->x, x);
    call.reads(call->factor, factor);
    return call.writes(call->y, x.shape(), x.dtype());
  }

  double slope_;
};

TEST_P(GradientCheck, CatchesAPlantedWrongGradient) {
  const auto passes = [&](double slope) {
    const auto build = [=](CaseInputs& inputs) {
      return call_op(std::make_shared<Doubling>(slope), {inputs.variable("x", {7})});
    };
    return check_gradients({"doubling", "", build}, device()).at(0).passed();
  };
  EXPECT_TRUE(passes(2));
  EXPECT_FALSE(passes(2.00002));
  EXPECT_FALSE(passes(std::nan("")));
}

Tensor wrongly_doubled(const Tensor& x) { return call_op(std::make_shared<Doubling>(2.5), {x}); }

TEST_P(GradientCheck, OneLinePassesARightLayer) {
  EXPECT_TRUE(gradients_match(unit_length, {{"x", {4, 5}}}, device()));
  const auto block = [](Layers& layers, const Tensor& x) {
    return layers.dropout("drop", layers.batch_norm("norm", layers.dense("dense", x, 3)), 0.3);
  };
  EXPECT_TRUE(gradients_match(block, {{"x", {4, 5}}}, device()));
}

TEST(OneLine, NamesTheWrongInputAndItsError) {
  const auto layer = [](const Tensor& x, const Tensor& y) { return add(x, wrongly_doubled(y)); };
  const testing::AssertionResult result = gradients_match(layer, {{"x", {2, 3}}, {"y", {2, 3}}});
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(), testing::StartsWith("the gradient of y is off by 0.25 "));
}

TEST(OneLine, ChecksTheWeightsThatALayerCreates) {
  const auto layer = [](Layers& layers, const Tensor& x) {
    const Tensor zeros = Tensor::zeros(x.device(), x.shape(), x.dtype());
    return add(x, wrongly_doubled(layers.bias("shift", zeros)));
  };
  EXPECT_THAT(gradients_match(layer, {{"x", {2, 3}}}).message(),
              testing::StartsWith("the gradient of shift.bias is off by 0.25 "));
}

TEST_P(GradientCheck, StepsAroundAKink) {
  const auto build = [](CaseInputs& inputs) { return relu(inputs.variable("x", {9}, 2e-6, 8e-6)); };
  EXPECT_TRUE(check_gradients({"relu", "", build}, device()).at(0).passed());
}

TEST_P(GradientCheck, EqualEmbeddingsHaveAFiniteGradient) {
  for (const DType dtype : {DType::bf16, DType::f32, DType::f64}) {
    // All zeros is also the worst case for scaling to unit length.
    const Tensor x = Tensor::zeros(device(), {2, 128}, dtype);
    const Tensor pairs = Tensor::of_structs<Pair>(device(), 2);
    pairs.write_structs<Pair>(std::vector<Pair>{{0, 1, 0, 1}, {0, 1, 1, 1}});
    const Tensor loss = contrastive_loss(unit_length(x), pairs);
    EXPECT_EQ(loss.read().at(0), 0.5);
    EXPECT_THAT(gradients(loss, {x})[0].read(), testing::Each(0.0F));
  }
}

PARAPH_ON_EVERY_DEVICE(GradientCheck);

}  // namespace
}  // namespace paraph
