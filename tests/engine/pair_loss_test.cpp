// The losses on values worked by hand. Row 0 is the anchor, and the others lie along one axis.
#include "engine/ops/contrastive.h"
#include "engine/ops/triplet.h"
#include "tests/devices.h"

namespace paraph {
namespace {

class PairLosses : public DeviceTest {
 protected:
  using LossFunction = Tensor (*)(const Tensor&, const Tensor&, PairLossSettings);

  static float loss_of(LossFunction loss, const std::vector<float>& rows, int width,
                       const std::vector<Pair>& pairs, PairLossSettings settings) {
    const Tensor embeddings =
        Tensor::leaf(device(), {static_cast<int>(rows.size()) / width, width}, DType::f32);
    embeddings.write(rows);
    const Tensor list = Tensor::of_structs<Pair>(device(), static_cast<int>(pairs.size()));
    list.write_structs<Pair>(pairs);
    return loss(embeddings, list, settings).read().at(0);
  }

  // A genuine pair at 2, and forgeries at 1, 2.5 and 4.
  static float mined(LossFunction loss, Mining mining, double margin, float genuine = 2) {
    return loss_of(loss, {0, genuine, 1, 2.5, 4}, 1,
                   {{0, 1, 0, 0.5}, {0, 2, 1, 0.1F}, {0, 3, 1, 0.1F}, {0, 4, 1, 0.2F}},
                   {.margins = {0, margin}, .mining = mining});
  }
};

TEST_P(PairLosses, TakeEachDistance) {
  const auto half_square = [](Metric metric) {
    return loss_of(contrastive_loss, {0, 0, 3, -4}, 2, {{0, 1, 0, 1}}, {.metric = metric});
  };
  EXPECT_FLOAT_EQ(half_square(Metric::manhattan), 49.0 / 2);
  EXPECT_FLOAT_EQ(half_square(Metric::euclidean), 25.0 / 2);
  EXPECT_FLOAT_EQ(half_square(Metric::minkowski), std::pow(91.0, 2.0 / 3) / 2);
}

TEST_P(PairLosses, MineTheRightForgery) {
  EXPECT_FLOAT_EQ(mined(triplet_loss, Mining::all, 1), (2 + 0.5 + 0) / 4);
  EXPECT_FLOAT_EQ(mined(triplet_loss, Mining::hard, 1), 2);
  EXPECT_FLOAT_EQ(mined(triplet_loss, Mining::semi_hard, 1), 0.5);
  // With no forgery beyond the genuine one, the furthest.
  EXPECT_FLOAT_EQ(mined(triplet_loss, Mining::semi_hard, 1, 5), 2);
  EXPECT_FLOAT_EQ(mined(contrastive_loss, Mining::hard, 3), 0.5 * (4.0 / 2 + 4.0 / 2));
  EXPECT_FLOAT_EQ(mined(contrastive_loss, Mining::semi_hard, 3), 0.5 * (4.0 / 2 + 0.25 / 2));
}

TEST_P(PairLosses, KeepTripletsApart) {
  const std::vector<Pair> pairs{{0, 1, 0, 0.25}, {0, 2, 1, 0.25}, {3, 4, 0, 0.25}, {3, 5, 1, 0.25}};
  EXPECT_FLOAT_EQ(
      loss_of(triplet_loss, {0, 2, 1, 0, 1, 3}, 1, pairs, {.margins = {0, 0.5}, .squared = true}),
      (0.5 + 4 - 1 + 0) / 2);
}

PARAPH_ON_EVERY_DEVICE(PairLosses);

}  // namespace
}  // namespace paraph
