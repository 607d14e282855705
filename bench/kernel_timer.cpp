#include "bench/kernel_timer.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "bench/cold_timer.h"

namespace paraph {
namespace {

void time_variant(benchmark::State& state, const TimedKernel& timed, size_t variant) {
  const Launch launch = timed.bind().at(variant);
  const Buffer workspace(timed.device, launch.workspace_bytes);
  ColdTime time{};
  for ([[maybe_unused]] auto iteration : state) {
    time = time_from_cold(launch, {timed.device, workspace.data()});
    state.SetIterationTime(time.seconds);
  }
  state.counters["spread"] = time.spread;
  state.counters["runs"] = static_cast<double>(time.runs);
  state.counters["FLOP"] = {launch.cost.flops, benchmark::Counter::kIsRate};
  state.counters["bytes"] = {launch.cost.bytes, benchmark::Counter::kIsRate};
  state.SetLabel(fmt::format("{}{}", variant == 0 ? "default" : "",
                             timed.device.info().is_emulated ? " emulated" : ""));
}

}  // namespace

void register_variants(const TimedKernel& timed, const std::vector<Launch>& variants) {
  const bool is_cuda = timed.device.info().is_cuda;
  for (size_t variant = 0; variant < variants.size(); ++variant) {
    const Launch& launch = variants[variant];
    // On a CPU, `plain` takes up to a minute on a large product.
    constexpr double most_plain_flops = 1e9;
    const bool is_spare_plain = launch.rung == Rung::plain && variant > 0;
    if (!is_cuda && is_spare_plain && launch.cost.flops > most_plain_flops) continue;
    const std::string name =
        fmt::format("{}/{}/{}/{}/{}", is_cuda ? "cuda" : "cpu", name_of(timed.precision),
                    launch.kernel, timed.label, launch.variant);
    benchmark::RegisterBenchmark(name.c_str(), time_variant, timed, variant)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace paraph
