// `train --init`. The way through PyTorch is in tests/twins/test_way_back.py.
#include "tests/apps/small_run_test.h"

namespace paraph {
namespace {

using testing::HasSubstr;
using testing::Not;

class Init : public SmallRunTest {
 protected:
  const std::string from_first = "train pens --init first --device cpu --threads 1 ";

  nlohmann::json verdict_of(const std::string& run) const {
    return paraph("verify " + run +
                  " --reference pens/0/genuine/0.csv --query pens/0/forged/3.csv --json")
        .json();
  }
};

TEST_F(Init, WithNoStepsTheModelStaysWhatItIs) {
  for (const std::string choices : {"", "--recipe paper --distance manhattan", "--features 100",
                                    "--head classifier", "--loss cross-entropy"}) {
    succeed(train + "--out first --overwrite " + choices);
    succeed(from_first + "--out second --overwrite --steps 0");
    EXPECT_EQ(verdict_of("second"), verdict_of("first")) << choices;
  }
}

TEST_F(Init, WhatTheFirstModelSawStaysSeen) {
  succeed(train + "--out first");
  const Outcome second = succeed(from_first + "--out second --steps 2 --batch 2 --fold 3/5");
  EXPECT_THAT(second.err, HasSubstr("have seen 1 of the test writers"));
  expect_refused("eval second", "trained or validated on every writer");
}

TEST_F(Init, TheReportSaysSoAndShowsNoPath) {
  succeed(train + "--out first");
  succeed(from_first + "--out second --steps 0");
  const std::string report = contents_of(folder / "second/report.html");
  EXPECT_THAT(report, HasSubstr("began with those of --init"));
  EXPECT_THAT(report, Not(HasSubstr(folder)));
}

TEST_F(Init, OnlyTheSameWeightsResume) {
  succeed(train + "--out first");
  succeed(train + "--out other --seed 1");
  succeed(from_first + "--out second --steps 2 --batch 2");
  succeed("train --out second --resume");
  expect_refused("train --out second --resume --init other", "did not start from these weights");
  expect_refused("train --out other --resume --init first", "did not start from these weights");
  std::filesystem::rename(folder / "first", folder / "moved");
  succeed("train --out second --resume --init moved");
}

TEST_F(Init, WeightsThatDoNotFitAreRefused) {
  succeed(train + "--out first --head pairwise");
  const Files before = files_of("first");
  expect_refused(from_first + "--out second --head none", "no place for the tensor similarity1");
  expect_refused(from_first + "--out second --features 100", "the tensor dense1.weight is");
  expect_refused(from_first + "--out first --overwrite", "name another --out");
  expect_refused("train pens --out second --init absent", "absent");
  expect_files("first", before);
  EXPECT_FALSE(exists(folder / "second"));
}

}  // namespace
}  // namespace paraph
