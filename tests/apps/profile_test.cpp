#include "tests/apps/command_test.h"

namespace paraph {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using ProfileCommand = CommandTest;

TEST_F(ProfileCommand, ReportsTracesAndPlotsTheSameLaunches) {
  const json profile =
      succeed("profile --model osvnet --images 6 --trace t.json --roofline r.svg --json").json();
  EXPECT_EQ(profile["images_per_step"], 6);
  EXPECT_DOUBLE_EQ(profile["images_per_second"], 6 / profile["step_seconds"].get<double>());
  EXPECT_GT(profile["peak_bytes"], profile["memory"]["arena"]);

  const json trace = json::parse(contents_of(folder / "t.json"));
  const std::string plot = contents_of(folder / "r.svg");
  size_t place = 0;
  double end = -1;
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] != "X" || !event.contains("args")) continue;
    const json& kernel = profile["kernels"].at(place++);
    EXPECT_EQ(event["name"], kernel["name"]);
    EXPECT_EQ(event["args"]["variant"], kernel["variant"]);
    EXPECT_NEAR(event["dur"], 1e6 * kernel["seconds"].get<double>(), 0.002);
    EXPECT_GT(event["ts"], end);
    end = event["ts"].get<double>() + event["dur"].get<double>();
    if (kernel["flops"] > 0) {
      EXPECT_THAT(plot, HasSubstr(kernel["name"].get<std::string>()));
    }
  }
  EXPECT_EQ(place, profile["kernels"].size());
  EXPECT_GT(place, 0U);
}

TEST_F(ProfileCommand, InferenceOnACorpusHasNoBackwardPass) {
  succeed("synth --out pens --kind pen --writers 2 --genuine 2 --forged 1");
  const std::string table =
      succeed("profile --model osvnet --images 7 --inference --data pens --variant conv=plain").out;
  EXPECT_THAT(table, testing::ContainsRegex("conv_forward +plain"));
  EXPECT_THAT(table, testing::Not(HasSubstr("backward")));
}

TEST_F(ProfileCommand, CountsSayThatTheyAreNotMeasured) {
  EXPECT_THAT(succeed("profile --model tssn --counts").out, HasSubstr("counted, not measured"));
  const json counts = succeed("profile --model tssn --counts --json").json();
  EXPECT_EQ(counts["measured"], false);
  EXPECT_LT(counts["fused"]["launches"], counts["unfused"]["launches"]);
}

TEST_F(ProfileCommand, RefusesBadRequests) {
  expect_refused("profile", "--model");
  expect_refused("profile --model lenet", "twin-cnn");
  expect_refused("profile --model osvnet --images 7", "groups of 2");
  expect_refused("profile --model osvnet --trace model.safetensors", ".json");
  expect_refused("profile --model osvnet --data absent", "absent");
  expect_refused("profile --model osvnet --counts --trace t.json", "--counts");
}

}  // namespace
}  // namespace paraph
