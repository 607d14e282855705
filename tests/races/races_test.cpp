// All that runs on several threads, under ThreadSanitizer, which ends the program at the first
// race.
#include "kernels/check/compare.h"
#include "kernels/device/simd_threads.h"
#include "models/data/corpus.h"
#include "models/data/synth/synth.h"
#include "tests/test_files.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer looks for this name.
extern "C" const char* __tsan_default_options() { return "halt_on_error=1"; }

namespace paraph {
namespace {

// Each iteration also writes its neighbour's place, as a store that is one too wide would.
void overlap_in_a_dynamic_loop(std::vector<int>& values) {
#pragma omp parallel for schedule(dynamic)
  for (int at = 0; at < std::ssize(values) - 1; ++at) values[at] = values[at + 1] = at;
}

void read_before_the_barrier(std::vector<int>& values) {
#pragma omp parallel
  {
#pragma omp barrier
#pragma omp for nowait
    for (int at = 0; at < 3; ++at) values[at] = at;
#pragma omp for
    for (int at = 0; at < 3; ++at) values[3 + at] = values[2 - at];
#pragma omp barrier
  }
}

TEST(PlantedRaceDeathTest, IsCaught) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::vector<int> values(6);
  EXPECT_DEATH(for_each_share([&](Share share) { values[0] += share.index; }), "data race");
  EXPECT_DEATH(overlap_in_a_dynamic_loop(values), "data race");
  EXPECT_DEATH(read_before_the_barrier(values), "data race");
}

TEST(Races, NoneInAnyKernel) {
  ASSERT_EQ(cpu_threads(), 3);
  for (const KernelCase& kernel_case : kernel_cases()) {
    if (kernel_case.label.is_network_shape) continue;
    for (const DType precision : {DType::f32, DType::bf16}) {
      for (const Check& check : check_variants(kernel_case, cpu_device(), precision, 2)) {
        EXPECT_TRUE(check.passed()) << kernel_case.kernel << " " << kernel_case.label.text;
      }
    }
  }
}

using CorpusRaces = FolderTest;

TEST_F(CorpusRaces, NoneInMakingOrReadingOne) {
  int64_t reports = 0;
  const Progress count = [&](std::string_view, int64_t, int64_t) { ++reports; };
  write_synthetic_corpus(folder / "scans", {.writers = 3, .genuine = 2, .forged = 1}, count);
  for (const Preprocessing preprocessing :
       {Preprocessing::clean, Preprocessing::box_standardized, Preprocessing::otsu}) {
    EXPECT_EQ(load_corpus({folder / "scans"}, preprocessing, 33, 47, count).samples.size(), 9U);
  }
  write_synthetic_corpus(folder / "pens",
                         {.writers = 3, .genuine = 2, .forged = 1, .kind = SynthKind::pen}, count);
  const auto load_traces = [&] {
    return load_corpus({folder / "pens"}, Preprocessing::pen_features, 1, 100, count);
  };
  EXPECT_EQ(load_traces().samples.size(), 9U);
  EXPECT_GT(reports, 0);

  // Two threads fail at once.
  for (const std::string name : {"01", "02"}) write("pens/002/genuine/" + name + ".csv", "x,y\n");
  EXPECT_THAT(refusal(load_traces), testing::HasSubstr("01.csv"));
}

}  // namespace
}  // namespace paraph
