// The studies, on pen traces since their network trains in a moment.
#include <fmt/core.h>

#include <set>

#include "tests/apps/command_test.h"

namespace paraph {
namespace {

using nlohmann::json;

class TraceCommands : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    succeed("synth --out pens --kind pen --writers 12 --genuine 6 --forged 4");
  }

  Outcome train(const std::string& flags) const {
    return succeed("train pens --model osvnet --out run --overwrite --device cpu " + flags);
  }

  json evaluate(const std::string& flags = "") const {
    return succeed("eval run --json " + flags).json();
  }
};

TEST_F(TraceCommands, TrainingBeatsTheUntrainedNetwork) {
  succeed("synth --out others --kind pen --writers 20 --genuine 6 --forged 4 --seed 1");
  train("--steps 0");
  const double untrained = evaluate("others")["eer"];
  train("--steps 400");
  EXPECT_LT(evaluate("others")["eer"], untrained);
}

TEST_F(TraceCommands, EachStudyIsRecordedAndChangesTheModel) {
  train("--steps 8");
  const json usual = evaluate()["best_test_threshold"];
  for (const auto& [flag, value] :
       std::initializer_list<std::pair<std::string, std::string>>{{"loss", "cross-entropy"},
                                                                  {"head", "classifier"},
                                                                  {"head", "pairwise"},
                                                                  {"distance", "euclidean"},
                                                                  {"distance", "minkowski"},
                                                                  {"mining", "hard"},
                                                                  {"mining", "semi-hard"},
                                                                  {"margin", "0.01"},
                                                                  {"optimizer", "sgd"},
                                                                  {"optimizer", "rmsprop"},
                                                                  {"learning-rate", "0.01"},
                                                                  {"train-writers", "1"},
                                                                  {"recipe", "paper"},
                                                                  {"recipe", "triplet"}}) {
    const std::string flags = fmt::format("--{} {}", flag, value);
    SCOPED_TRACE(flags);
    train("--steps 8 " + flags);
    EXPECT_THAT(settings_of("run")[flag].get<std::string>(), testing::StartsWith(value));
    EXPECT_NE(evaluate()["best_test_threshold"], usual);
  }
}

TEST_F(TraceCommands, FoldsTestEveryWriterOnce) {
  std::multiset<std::string> tested;
  for (const std::string fold : {"1/3", "2/3", "3/3"}) {
    train("--steps 0 --fold " + fold);
    const json names = evaluate()["writers"]["test"];
    tested.insert(names.begin(), names.end());
  }
  EXPECT_EQ(tested.size(), 12U);
  EXPECT_EQ(std::set(tested.begin(), tested.end()).size(), 12U);
}

TEST_F(TraceCommands, EvaluationTakesOtherProtocols) {
  train("--steps 8 --split 50/25/25 --features 100");
  const json usual = evaluate();
  EXPECT_EQ(evaluate("--against random")["eer"], usual["random"]["eer"]);
  EXPECT_EQ(evaluate("--against none")["accuracy"], usual["recall"]);
  const json five = evaluate("--references 5 --first");
  EXPECT_NE(five["threshold"], usual["threshold"]);
  EXPECT_EQ(five["confusion"]["genuine_accepted"].get<int>() +
                five["confusion"]["genuine_rejected"].get<int>(),
            3);
  expect_refused("eval run --references 6", "--references 6");
  expect_refused("eval run --queries rotate", "only scans");
}

TEST_F(TraceCommands, FlagsWinOverAConfigFileAsEditorsSaveIt) {
  write("study.toml",
        "\xEF\xBB\xBF# a study\r\nseed = 7\r\nepochs = 3\r\n[train]\r\nloss = "
        "\"contrastive\"\r\nmargin = 2\r\n");
  train("--config study.toml --steps 1 --margin 3");
  const json settings = settings_of("run");
  EXPECT_EQ(settings["seed"], "7");
  EXPECT_EQ(settings["loss"], "contrastive");
  EXPECT_EQ(settings["margin"], "3");
  EXPECT_THAT(settings["budget"].get<std::string>(), testing::StartsWith("1 steps"));
  write("hash.toml",
        "out = \"run #1\"\nsteps = 5\n[train] # mine\nsteps = 1_0\noverwrite = true\n");
  succeed("train pens --model osvnet --config hash.toml");
  EXPECT_THAT(settings_of("run #1")["budget"].get<std::string>(), testing::StartsWith("10 steps"));
  write("table.toml", "[trian]\nseed = 1\n");
  expect_refused("train pens --out other --config table.toml", "table.toml: [trian]");
  write("typo.toml", "sead = 7\n");
  expect_refused("train pens --out other --config typo.toml", "sead");
  expect_refused("train pens --out other --config missing.toml", "missing.toml");
}

TEST_F(TraceCommands, ResultsReplaceOnlyEarlierResults) {
  train("--steps 0");
  const std::string trace = "pens/001/genuine/01.csv";
  const std::string before = contents_of(folder / trace);
  expect_refused("eval run --scores " + trace, "not replaced");
  EXPECT_EQ(contents_of(folder / trace), before);
  succeed("eval run --scores scores.csv");
  succeed("eval run --scores scores.csv");
  expect_refused("eval run --roc scores.csv", "not replaced");
  write("theirs/metrics.csv", "precious");
  expect_refused("train pens --model osvnet --out theirs", "--overwrite");
}

TEST_F(TraceCommands, ARunFindsDataWhoseNameIsNotUtf8) {
  rename(folder / "pens", folder / "caf\xe9");
  succeed("train caf* --model osvnet --out run --steps 0");
  EXPECT_TRUE(evaluate()["eer"].is_number());
}

TEST_F(TraceCommands, VerifyAndEmbedSayWhichKindTheyTake) {
  train("--steps 0");
  succeed("synth --out scans --writers 1");
  succeed("verify run --reference pens/001/genuine/01.csv --query pens/001/genuine/01.csv");
  expect_refused("verify run --reference scans/001/genuine/01.png --query pens/001/genuine/01.csv",
                 "pen trace");
  succeed("embed run pens/001/genuine/* --out rows.npy");
  const std::string rows = contents_of(folder / "rows.npy");
  EXPECT_THAT(rows, testing::HasSubstr("'shape': (6, 36)"));
  EXPECT_EQ(rows.size(), 128 + 6 * 36 * sizeof(float));
}

TEST_F(TraceCommands, EmbedWritesManyFilesInOrderOrNothing) {
  train("--steps 0");
  const std::string many = "embed run --out rows.npy $(yes pens/001/genuine/01.csv | head -1100) ";
  succeed("embed run pens/001/genuine/0[12].csv --out two.npy");
  succeed(many + "pens/001/genuine/02.csv");
  constexpr size_t header = 128;
  constexpr size_t row = 36 * sizeof(float);
  const std::string two = contents_of(folder / "two.npy");
  const std::string rows = contents_of(folder / "rows.npy");
  ASSERT_EQ(rows.size(), header + 1101 * row);
  EXPECT_THAT(rows, testing::HasSubstr("'shape': (1101, 36)"));
  EXPECT_EQ(rows.substr(header + 1099 * row), two.substr(header));

  expect_refused(many + "missing.csv", "missing.csv");
  EXPECT_EQ(contents_of(folder / "rows.npy"), rows);
  EXPECT_FALSE(exists(folder / "rows.npy.partial"));
}

TEST_F(TraceCommands, ACorpusWithNoForgeriesTrainsAndSaysWhatThatMeans) {
  succeed("synth --out honest --kind pen --writers 12 --genuine 6 --forged 0");
  EXPECT_THAT(succeed("train honest --model osvnet --out run --steps 4 --split 50/25/25").err,
              testing::HasSubstr("no forgeries"));
  EXPECT_THAT(succeed("eval run").err, testing::HasSubstr("no forgeries"));
  EXPECT_TRUE(evaluate()["eer"].is_null());
  EXPECT_TRUE(evaluate()["random"]["eer"].is_number());
}

}  // namespace
}  // namespace paraph
