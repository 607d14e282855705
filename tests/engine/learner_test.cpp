#include <gmock/gmock.h>

#include "engine/paraph.h"
#include "tests/devices.h"

namespace paraph {
namespace {

using Learning = DeviceTest;

Tensor two_rows(Device& device) {
  Tensor x = Tensor::leaf(device, {2, 2}, DType::f32);
  x.write(std::vector{0.0F, 0.0F, 0.18F, 0.24F});
  return x;
}

// The numbers that docs/guide.md works out by hand.
TEST_P(Learning, AForgeryInsideTheMarginIsPushedAway) {
  const Tensor embeddings = two_rows(device());
  const std::vector<Pair> pairs{{.first = 0, .second = 1, .forged = true, .weight = 1}};
  const Tensor loss = contrastive_loss(embeddings, pairs, {.margins = {0.15, 0.5}});
  EXPECT_NEAR(pair_distances(embeddings, pairs).at(0), 0.3, 1e-6);
  EXPECT_NEAR(loss.read().at(0), 0.02, 1e-6);
  EXPECT_THAT(gradients(loss, {embeddings})[0].read(),
              testing::Pointwise(testing::FloatNear(1e-6), {0.12, 0.16, -0.12, -0.16}));
}

TEST_P(Learning, StepsCountOnFromTheLastOnePrepared) {
  const Tensor x = two_rows(device());
  const std::vector<Pair> pairs{{0, 1, false, 1}};
  const auto loss = [&](Layers& layers) {
    return contrastive_loss(layers.dropout("drop", layers.dense("dense", x, 8), 0.3), pairs);
  };
  Learner counting(device(), loss);
  Learner told(device(), loss);
  for (int step = 0; step < 3; ++step) {
    counting.step(0.01);
    told.prepare(step, 0.01);
    told.run();
  }
  EXPECT_GT(counting.loss(), 0);
  EXPECT_EQ(counting.parameters().trainable()[0].read(), told.parameters().trainable()[0].read());
}

TEST(Pairs, ARowBeyondTheBatchIsRefused) {
  const std::vector<Pair> pairs{{0, 2, false, 1}};
  EXPECT_THROW(contrastive_loss(two_rows(cpu_device()), pairs), InputError);
  EXPECT_THROW(pair_distances(two_rows(cpu_device()), pairs), InputError);
}

PARAPH_ON_EVERY_DEVICE(Learning);

}  // namespace
}  // namespace paraph
