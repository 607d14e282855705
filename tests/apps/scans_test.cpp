// The commands on scans, as a user types them.
#include <fmt/core.h>

#include <set>

#include "tests/apps/command_test.h"

namespace paraph {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class ScanCommands : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    succeed("synth --out scans --writers 6 --genuine 3 --forged 2");
  }

  const std::string reference = " --reference scans/001/genuine/01.png";
};

TEST_F(ScanCommands, TrainEvaluateAndVerify) {
  EXPECT_EQ(
      succeed("train scans --out run --steps 2 --batch 2 --split 34/33/33 --json").json()["steps"],
      2);
  EXPECT_THAT(contents_of(folder / "run/metrics.csv"), testing::StartsWith("step,images,"));

  const json scores = succeed("eval run --scores s.csv --json").json();
  EXPECT_DOUBLE_EQ(scores["accuracy"],
                   1 - (scores["far"].get<double>() + scores["frr"].get<double>()) / 2);
  std::set<std::string> writers;
  for (const json& names : scores["writers"]) writers.insert(names.begin(), names.end());
  EXPECT_EQ(writers.size(), 6U);
  EXPECT_EQ(scores["confusion"]["forged_accepted"].get<int>() +
                scores["confusion"]["forged_rejected"].get<int>(),
            2 * 3 * 2);
  EXPECT_THAT(contents_of(folder / "s.csv"),
              testing::StartsWith("writer,reference,query,label,distance\n"));
  EXPECT_EQ(succeed("eval run scans --json").json()["eer"], scores["eer"]);
  succeed("eval run --queries flip --scores flipped.csv");
  EXPECT_NE(contents_of(folder / "flipped.csv"), contents_of(folder / "s.csv"));

  // The model file is enough, a scan matches itself, and a bad query does not stop the others.
  rename(folder / "run/model.safetensors", folder / "alone.safetensors");
  write("empty.png", "");
  const std::string verify =
      "verify alone.safetensors --json" + reference + " --query scans/001/genuine/01.png";
  const json same = succeed(verify).json();
  EXPECT_EQ(same["threshold"], scores["threshold"]);
  EXPECT_EQ(same["results"][0]["distance"], 0);
  EXPECT_EQ(same["results"][0]["verdict"], "genuine");
  EXPECT_EQ(paraph(verify + " scans/00[2-6]/genuine/*").status, 1);
  const Outcome mixed = paraph(verify + " empty.png");
  EXPECT_EQ(mixed.status, 2);
  EXPECT_EQ(mixed.json()["results"].size(), 1U);
  EXPECT_THAT(mixed.err, HasSubstr("empty.png"));
  expect_refused("verify alone.safetensors --reference empty.png --query scans/001/genuine/01.png",
                 "empty.png");
}

TEST_F(ScanCommands, EveryNetworkTakesBothRecipes) {
  for (const std::string model : {"tssn", "signet", "idn", "idn-original"}) {
    for (const std::string recipe : {"best", "paper"}) {
      const std::string flags = fmt::format("--model {} --recipe {}", model, recipe);
      SCOPED_TRACE(flags);
      succeed("train scans --out run --overwrite --steps 1 --batch 1 " + flags);
      EXPECT_THAT(succeed("eval run --json").json()["eer"].get<double>(),
                  testing::AllOf(testing::Ge(0), testing::Le(1)));
      const Outcome verdict =
          paraph("verify run --json" + reference + " --query scans/001/forged/01.png");
      EXPECT_GT(verdict.json()["results"][0]["distance"], 0);
    }
  }
}

TEST_F(ScanCommands, BadInputGetsOneLineAndLeavesNoRun) {
  expect_refused("", "command");
  expect_refused("trian scans", "no command 'trian'");
  expect_refused("train scans", "--out");
  expect_refused("train nowhere --out run", "nowhere");
  expect_refused("train scans --out run --model resnet", "twin-cnn");
  expect_refused("train scans --out run --model osvnet", "scans");
  expect_refused("train scans --out run --recipe worst", "best, paper");
  expect_refused("train scans --out run --split 80/10", "80/10");
  expect_refused("train scans --out run --steps -1", "--steps");
  expect_refused("train scans --out run --steps 1 --epochs 1", "--epochs");
  expect_refused("train scans --out run --minutes nan", "--minutes");
  expect_refused("train scans --out run --threads 0", "--threads");
  expect_refused("train scans --out run --device tpu", "--device tpu");
  expect_refused("train scans --out run --device cuda:99", "--device cuda:99");
  expect_refused("train scans --out run --variant conv", "OP=NAME");
  expect_refused("train scans --out run --features 100", "--features");
  expect_refused("train scans --out scans/001/genuine/01.png", "01.png");
  expect_refused("synth --out scans", "scans");
  expect_refused("demo --out scans", "scans");
  expect_refused("eval run", "run");
  expect_refused("eval run --scores scans/001/genuine/01.png", ".csv");
  expect_refused("verify 'a\nb'" + reference + " --query q", "a\\x0ab");
  expect_refused("gradcheck convolution", "conv");
  EXPECT_FALSE(exists(folder / "run"));
}

using OtherCommands = CommandTest;

TEST_F(OtherCommands, ModelsCountsThePapersParameters) {
  const json first = succeed("models --json").json()["models"][0];
  EXPECT_EQ(first["name"], "twin-cnn");
  EXPECT_EQ(first["parameters"], 31191104);
  EXPECT_THAT(succeed("models --plan osvnet").out, HasSubstr("optimizer_update"));
}

TEST_F(OtherCommands, GradcheckRunsBothLinks) {
  std::set<std::string> precisions;
  const json report = succeed("gradcheck dropout contrastive --device cpu --json").json();
  for (const json& check : report["checks"]) {
    EXPECT_LE(check["error"], check["tolerance"]);
    precisions.insert(check["precision"]);
  }
  EXPECT_THAT(precisions, testing::ElementsAre("bf16", "f32", "f64"));
}

TEST_F(OtherCommands, DemoEndsWithVerdictsAndKeepsItsRun) {
  EXPECT_THAT(succeed("demo --steps 0 --out run").out,
              testing::ContainsRegex("(genuine|forged) +0\\.[0-9]+ .*forged/"));
  EXPECT_TRUE(exists(folder / "run/model.safetensors"));
}

}  // namespace
}  // namespace paraph
