// Times all that `eval` computes from a million distances, for few writers and for many.
#include <benchmark/benchmark.h>

#include "kernels/device/random.h"
#include "models/evaluation/metrics.h"

namespace paraph {
namespace {

void metrics_of_a_million_pairs(benchmark::State& state) {
  Random random(0);
  std::vector<Decision> decisions(1'000'000);
  for (Decision& decision : decisions) {
    const bool genuine = random.chance(0.3);
    decision = {.writer = random.below(static_cast<int>(state.range(0))),
                .label = genuine ? Label::genuine : Label::skilled,
                .distance = static_cast<float>(random.normal(genuine ? 3 : 5, 1))};
  }
  for ([[maybe_unused]] auto iteration : state) {
    const float threshold = separation(decisions, Label::skilled).value().best_threshold;
    benchmark::DoNotOptimize(confusion_at(decisions, Label::skilled, threshold));
    benchmark::DoNotOptimize(eer_interval(decisions, Label::skilled, 0));
    benchmark::DoNotOptimize(roc_curve(decisions, Label::skilled));
  }
}

BENCHMARK(metrics_of_a_million_pairs)
    ->ArgName("writers")
    ->Arg(40)
    ->Arg(4000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace paraph

BENCHMARK_MAIN();
