#include "tests/apps/command_test.h"
#include "tests/models/data/pen_scribble.h"

namespace paraph {
namespace {

class TraceMatchCommands : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    succeed("synth --out pens --kind pen --writers 12 --genuine 6 --forged 4");
  }

  std::string train(const std::string& flags) const {
    succeed("train pens --out run --overwrite --device cpu " + flags);
    return settings_of("run")["model"];
  }

  double distance(const std::string& references, const std::string& query) const {
    return paraph("verify run --json --reference " + references + " --query " + query)
        .json()["results"][0]["distance"];
  }
};

TEST_F(TraceMatchCommands, ItIsTheDefaultUnlessAnEmbeddingIsAskedFor) {
  EXPECT_EQ(train("--steps 0"), "trace-match");
  for (const std::string flags : {"--recipe paper", "--features 100", "--loss contrastive"}) {
    EXPECT_EQ(train("--steps 0 " + flags), "osvnet") << flags;
  }
  expect_refused("train pens --out other --model trace-match --features 100", "--features");
}

TEST_F(TraceMatchCommands, TrainingBeatsTheUntrainedNetwork) {
  succeed("synth --out others --kind pen --writers 20 --genuine 6 --forged 4 --seed 1");
  const auto eer_after = [&](const std::string& steps) -> double {
    train("--steps " + steps);
    return succeed("eval run others --json").json()["eer"];
  };
  EXPECT_LT(eer_after("80"), eer_after("0"));
}

TEST_F(TraceMatchCommands, DistancesFollowTheMovementAndTheReferencesSpread) {
  train("--steps 0");
  write("a.csv", as_csv(pen_scribble(200)));
  write("a-60.csv", as_csv(pen_scribble(60)));
  write("b.csv", as_csv(pen_scribble(200, 1)));
  write("c.csv", as_csv(pen_scribble(200, 2)));
  EXPECT_EQ(distance("a.csv", "a.csv"), 0);
  const double spread = distance("a.csv", "b.csv");
  EXPECT_LT(distance("a.csv", "a-60.csv"), spread / 10);

  const double mean = (distance("a.csv", "c.csv") + distance("b.csv", "c.csv")) / 2;
  EXPECT_NEAR(distance("a.csv b.csv", "c.csv"), mean * std::sqrt(1.1 / (0.55 + spread)), 1e-3);
}

}  // namespace
}  // namespace paraph
