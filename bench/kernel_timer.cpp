#include "bench/kernel_timer.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>

#include "engine/profile/timing.h"
#include "kernels/device/instruments.h"

namespace paraph {
namespace {

constexpr size_t eviction_bytes = size_t{128} << 20;

// Sorted. A slow launch is timed less often.
std::vector<double> cold_seconds(Device& device, const Launch& launch) {
  const Buffer workspace(device, launch.workspace_bytes);
  const Buffer eviction(device, eviction_bytes);
  const Device::Work once = [&] { launch.run({device, workspace.data()}); };
  const bool is_plain = launch.rung == Rung::plain;
  if (!is_plain) once();  // cuDNN chooses its engine here
  in_nsight_range(std::string(launch.kernel), once);
  const Device::Work recorded = device.record(once);

  const size_t fewest = is_plain ? 1 : 5;
  const size_t most = device.info().is_cuda ? 31 : 9;
  std::vector<double> seconds;
  for (double spent = 0; seconds.size() < fewest || (seconds.size() < most && spent < 0.1);) {
    // On a GPU this also keeps the queue busy, so the events time the kernel and not the host.
    device.fill(eviction.data(), 1, eviction_bytes);
    spent += seconds.emplace_back(device.seconds(recorded));
  }
  std::ranges::sort(seconds);
  return seconds;
}

void time_variant(benchmark::State& state, const Subject& subject, size_t variant) {
  const Launch launch = subject.bind().at(variant);
  std::vector<double> seconds;
  for ([[maybe_unused]] auto iteration : state) {
    seconds = cold_seconds(subject.device, launch);
    state.SetIterationTime(median(seconds));
  }
  const size_t quarter = seconds.size() / 4;
  state.counters["spread"] = (seconds.rbegin()[quarter] - seconds[quarter]) / median(seconds);
  state.counters["runs"] = static_cast<double>(seconds.size());
  state.counters["FLOP"] = {launch.cost.flops, benchmark::Counter::kIsRate};
  state.counters["bytes"] = {launch.cost.bytes, benchmark::Counter::kIsRate};
  state.SetLabel(fmt::format("{}{}", variant == 0 ? "default" : "",
                             subject.device.info().is_emulated ? " emulated" : ""));
}

}  // namespace

void register_variants(const Subject& subject, const std::vector<Launch>& variants) {
  const bool is_cuda = subject.device.info().is_cuda;
  for (size_t variant = 0; variant < variants.size(); ++variant) {
    const Launch& launch = variants[variant];
    // On a CPU, `plain` takes up to a minute on a large product.
    constexpr double most_plain_flops = 1e9;
    const bool is_spare_plain = launch.rung == Rung::plain && variant > 0;
    if (!is_cuda && is_spare_plain && launch.cost.flops > most_plain_flops) continue;
    const std::string name =
        fmt::format("{}/{}/{}/{}/{}", is_cuda ? "cuda" : "cpu", name_of(subject.precision),
                    launch.kernel, subject.label, launch.variant);
    benchmark::RegisterBenchmark(name.c_str(), time_variant, subject, variant)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace paraph
