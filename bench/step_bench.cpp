// Times whole training steps on dense random images, uploads included. Benchmarks are named
// DEVICE/PRECISION/NETWORK/IMAGES, with "unfused" before NETWORK where fusion is off.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <cmath>

#include "models/training/random_step.h"

namespace paraph {
namespace {

void time_steps(benchmark::State& state, const Network& network, const Backend& backend) {
  const auto images = static_cast<int>(state.range(0));
  const size_t free_before = backend.device.free_bytes();
  RandomStep step(network, backend, images);
  int steps = 1;
  const auto run_steps = [&] {
    for (int done = 0; done < steps; ++done) {
      step.prepare();
      step.plan().run();
    }
  };
  run_steps();
  // Short steps are timed many at once, since the host runs ahead of a GPU in training too.
  constexpr double iteration_seconds = 0.025;
  steps = static_cast<int>(std::ceil(iteration_seconds / backend.device.seconds(run_steps)));
  if (backend.device.info().is_cuda) run_steps();  // raises the clocks
  for ([[maybe_unused]] auto iteration : state) {
    state.SetIterationTime(backend.device.seconds(run_steps) / steps);
  }
  state.counters["images_per_second"] = {static_cast<double>(images),
                                         benchmark::Counter::kIsIterationInvariantRate};
  state.counters["launches"] = static_cast<double>(step.plan().launches().size());
  state.counters["arena_bytes"] = static_cast<double>(step.plan().arena_bytes());
  if (backend.device.info().is_cuda) {
    state.counters["device_bytes"] =
        static_cast<double>(free_before) - static_cast<double>(backend.device.free_bytes());
  }
}

void register_steps(const Network& network, const Backend& backend) {
  const std::string name =
      fmt::format("{}/{}/{}{}", backend.device.info().is_cuda ? "cuda" : "cpu",
                  name_of(backend.precision), backend.plan.fuse ? "" : "unfused/", network.name);
  benchmark::RegisterBenchmark(name.c_str(), time_steps, network, backend)
      ->Arg(12)
      ->Arg(network.profile_images)
      ->UseManualTime()
      ->Iterations(5)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  using namespace paraph;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::vector<Device*> devices{&cpu_device()};
  if (cuda_device_count() > 0 && !cuda_device().info().is_emulated)
    devices.push_back(&cuda_device());
  for (Device* device : devices) {
    for (const Network& network : networks()) {
      for (const DType precision : {DType::bf16, DType::f32}) {
        register_steps(network, {*device, precision});
        register_steps(network, {*device, precision, {.fuse = false}});
      }
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
