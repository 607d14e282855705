// Whole runs of the smallest network, on synthetic pen traces.
#include "models/training/train_run.h"

#include "models/data/synth/synth.h"
#include "models/evaluation/evaluate.h"
#include "models/run/run_folder.h"
#include "tests/devices.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using End = TrainResult::End;
using IfPresent = TrainRequest::IfPresent;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Runs : public FolderTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    FolderTest::SetUp();
    write_synthetic_corpus(folder / "pens",
                           {.writers = 10, .genuine = 6, .forged = 4, .kind = SynthKind::pen}, {});
    const Network& network = network_named("osvnet");
    request = {.data = {folder / "pens"},
               .out = folder / "run",
               .network = &network,
               .recipe = network.recipe("best"),
               .division = Shares{60, 20, 20}};
    request.recipe.batches = WriterBatches{2, 3, 2, 0.25};
    request.recipe.budget = {.steps = 12, .validations = 3};
  }

  static Backend backend() { return {device_named(GetParam()), DType::bf16}; }

  TrainResult train(int stop_after = -1) {
    return train_run(request, backend(), {.should_stop = [&] { return --stop_after == 0; }});
  }

  std::string model() const { return contents_of(RunFiles(request.out).model); }

  TrainRequest request;
};

TEST_P(Runs, AResumedRunEndsWithTheSameBytes) {
  ASSERT_EQ(train().end, End::finished);
  const std::string uninterrupted = model();
  request.out = folder / "interrupted";
  request.if_present = IfPresent::resume;
  // Before the first validation, just at one, and between two.
  for (const int steps : {2, 2, 5}) EXPECT_EQ(train(steps).end, End::saved);
  EXPECT_EQ(train().end, End::finished);
  EXPECT_TRUE(model() == uninterrupted);
  EXPECT_FALSE(exists(RunFiles(request.out).checkpoint));
}

// osvnet normalises a sigmoid's outputs, which lie about a half and cannot vary by more.
TEST_P(Runs, RunningStatisticsStartFromTheFirstBatch) {
  request.recipe.budget = {.steps = 1, .validations = 1};
  train();
  const NamedTensors weights = load_model(RunFiles(request.out).model).weights;
  for (const float mean : values_of(weights, "norm.running_mean", {36})) EXPECT_GT(mean, 0.1F);
  for (const float variance : values_of(weights, "norm.running_var", {36})) {
    EXPECT_GT(variance, 0);
    EXPECT_LT(variance, 0.3F);
  }
}

TEST_P(Runs, AnotherRunIsNeitherReplacedNorMixedIn) {
  train(6);
  const std::string before = model();
  EXPECT_THAT(refusal([&] { train(); }), HasSubstr("--overwrite"));
  request.if_present = IfPresent::resume;
  request.seed = 1;
  EXPECT_THAT(refusal([&] { train(); }), HasSubstr("seed was 0, not 1"));
  request.seed = 0;
  remove(folder / "pens/003/forged/01.csv");
  EXPECT_THAT(refusal([&] { train(); }), HasSubstr("the data is not the same"));
  request.if_present = IfPresent::overwrite;
  EXPECT_EQ(train(1).end, End::dropped);
  write("pens/003/forged/01.csv", "");
  EXPECT_THAT(refusal([&] { train(); }), HasSubstr("01.csv"));
  const RunLock other_trainer(request.out);
  EXPECT_THAT(refusal([&] { train(); }), HasSubstr("another trainer"));
  EXPECT_TRUE(model() == before);
}

TEST_P(Runs, DivergenceStopsTheRunAndKeepsTheBestWeights) {
  // The rate jumps once the first validation has passed.
  request.recipe.schedule = {.rate = 1e-3};
  request.recipe.budget.steps = 30;
  const Corpus corpus = load_corpus(request.data, Preprocessing::pen_features, 1, 47);
  Trainer trainer(*request.network, request.recipe, backend(), corpus,
                  split_writers(corpus, {60, 20, 20}, 0), 0);
  while (!trainer.advance()) continue;
  const HostTensor good = trainer.best_model().weights.at("dense2.weight");
  request.recipe.schedule.rate = 1e38;
  EXPECT_THAT(
      [&] {
        while (!trainer.is_finished()) trainer.advance();
      },
      ThrowsMessage<std::runtime_error>(HasSubstr("not finite. The likely cause")));
  EXPECT_TRUE(trainer.best_model().weights.at("dense2.weight").raw_bytes() == good.raw_bytes());
}

TEST_P(Runs, ACollapseStopsTheRunAndKeepsTheLastGoodModel) {
  // Decay alone halves every weight at each step.
  request.recipe.optimizer.weight_decay = 0.5e9;
  request.recipe.schedule = {.rate = 1e-9};
  request.recipe.budget = {.steps = 40, .validations = 40};
  request.recipe.pair_loss.margins = {};
  EXPECT_THAT(
      [&] {
        train_run(request, {device_named(GetParam()), DType::f32}, {});
      },
      ThrowsMessage<std::runtime_error>(HasSubstr("collapsed")));
  EXPECT_FALSE(load_record(RunFiles(request.out)).finished);
  EXPECT_THAT(load_model(request.out).caveats(), testing::ElementsAre(HasSubstr("did not finish")));
}

TEST_P(Runs, TestWritersChangeNothingInTheModel) {
  train();
  const Model before = load_model(request.out);
  for (const std::string& name : before.writers.test) remove(folder / name / "forged/01.csv");
  request.out = folder / "again";
  train();
  EXPECT_TRUE(model() == contents_of(RunFiles(folder / "run").model));
}

TEST_P(Runs, SeenWritersAreKnownUnderAnyName) {
  train();
  const Model model = load_model(request.out);
  create_directory(folder / "renamed");
  int number = 0;
  for (const std::string& name :
       {model.writers.train[0], model.writers.validation[0], model.writers.test[0]}) {
    copy(folder / name, folder / "renamed" / std::to_string(++number),
         std::filesystem::copy_options::recursive);
  }
  const Evaluation evaluation = evaluate({request.out, {folder / "renamed"}}, backend());
  EXPECT_EQ(evaluation.writers_seen, 2);
  EXPECT_THAT(evaluation.writers.test, testing::ElementsAre("renamed/3"));
  EXPECT_EQ(evaluate({request.out}, backend()).writers.test, model.writers.test);
  remove(folder / model.writers.test[0] / "forged/01.csv");
  EXPECT_THAT(refusal([&] { evaluate({request.out}, backend()); }), HasSubstr("have changed"));
}

PARAPH_ON_EVERY_DEVICE(Runs);

TEST(Thresholds, AreThoseOfTheNearestNumberOfReferences) {
  const Model model{.thresholds = {{1, 0.1F}, {3, 0.3F}, {8, 0.8F}}};
  EXPECT_EQ(model.threshold_for(1), 0.1F);
  EXPECT_EQ(model.threshold_for(2), 0.3F);
  EXPECT_EQ(model.threshold_for(5), 0.3F);
  EXPECT_EQ(model.threshold_for(40), 0.8F);
}

}  // namespace
}  // namespace paraph
