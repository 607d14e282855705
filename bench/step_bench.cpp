// Times whole steps, uploads included. Benchmarks are named DEVICE/PRECISION/NETWORK/IMAGES, with
// "unfused" before NETWORK where fusion is off, and then "inference" where a step only encodes.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "bench/exit_status.h"
#include "engine/atomic_file.h"
#include "engine/profile/timing.h"
#include "kernels/device/simd_target.h"
#include "models/data/files.h"
#include "models/training/workload.h"

namespace paraph {
namespace {

// As in tools/twins/setups.py.
constexpr double shortest_round = 0.04;
constexpr double least_seconds = 0.3;
constexpr size_t fewest_rounds = 3;

// Short steps are timed many at once, since the host runs ahead of a GPU in training too.
double median_step_seconds(Workload& workload) {
  int steps = 1;
  const auto run_steps = [&] {
    for (int done = 0; done < steps; ++done) {
      workload.prepare();
      workload.plan().run();
    }
  };
  run_steps();
  std::vector<double> rounds;
  for (double total = 0; rounds.size() < fewest_rounds || total < least_seconds;) {
    const double seconds = workload.plan().device().seconds(run_steps);
    if (seconds < shortest_round) {
      steps = static_cast<int>(std::ceil(steps * 1.25 * shortest_round / seconds));
    } else {
      rounds.push_back(seconds / steps);
      total += seconds;
    }
  }
  return median(rounds);
}

void time_steps(benchmark::State& state, WorkloadRequest request, const Backend& backend) {
  request.images = static_cast<int>(state.range(0));
  const size_t free_before = backend.device.free_bytes();
  Workload workload(request, backend);
  for ([[maybe_unused]] auto once : state) state.SetIterationTime(median_step_seconds(workload));
  state.counters["images_per_second"] = {static_cast<double>(request.images),
                                         benchmark::Counter::kIsIterationInvariantRate};
  state.counters["launches"] = static_cast<double>(workload.plan().launches().size());
  state.counters["arena_bytes"] = static_cast<double>(workload.plan().arena_bytes());
  if (backend.device.info().is_cuda) {
    state.counters["device_bytes"] =
        static_cast<double>(free_before) - static_cast<double>(backend.device.free_bytes());
  }
}

void register_steps(const Network& network, const Backend& backend, const Corpus* scans) {
  if (scans != nullptr && !takes_scans(network.defining_recipe().preprocessing)) return;
  for (const bool inference : {false, true}) {
    const std::string name = fmt::format(
        "{}/{}/{}{}{}", backend.device.info().is_cuda ? "cuda" : "cpu", name_of(backend.precision),
        backend.plan.fuse ? "" : "unfused/", inference ? "inference/" : "", network.name);
    benchmark::RegisterBenchmark(name.c_str(), time_steps,
                                 WorkloadRequest{network, 0, inference, scans}, backend)
        ->Arg(12)
        ->Arg(network.profile_images)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMillisecond);
  }
}

// In a run of its own, so that the corpus does not count towards a step's peak memory.
void save_scans(const Network& network, const std::string& data, const std::string& file) {
  const Corpus corpus =
      load_corpus({data}, network.defining_recipe().preprocessing, network.height, network.width);
  const std::string_view pixels(as<char>(corpus.pixels.data()), corpus.pixels.size());
  const size_t wanted = size_t{1} * network.profile_images * network.height * network.width;
  write_atomically(file, {pixels.substr(0, wanted)});
}

Corpus read_scans(const std::string& file) {
  const std::string bytes = naming_file(file, [&] { return read_first_bytes(file, 1 << 30); });
  if (bytes.empty()) throw InputError(file + ": holds no pixels");
  return {.pixels = {bytes.begin(), bytes.end()}};
}

int run(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::string file;
  std::pair<std::string, std::string> source;
  CLI::App app;
  CLI::Option* file_flag = app.add_option("--scans", file);
  app.add_option("--save", source)->needs(file_flag);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  if (!source.first.empty()) {
    save_scans(network_named(source.first), source.second, file);
    return 0;
  }

  const Corpus scans = file.empty() ? Corpus{} : read_scans(file);
  std::vector<Device*> devices{&cpu_device()};
  if (cuda_device_count() > 0 && !cuda_device().info().is_emulated)
    devices.push_back(&cuda_device());
  for (Device* device : devices) {
    for (const Network& network : networks()) {
      for (const DType precision : {DType::bf16, DType::f32}) {
        for (const bool fuse : {true, false}) {
          register_steps(network, {*device, precision, {.fuse = fuse}},
                         file.empty() ? nullptr : &scans);
        }
      }
    }
  }
  benchmark::AddCustomContext("instructions", std::string(name_of(instruction_set())));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  return paraph::exit_status_of("step_bench", paraph::run, argc, argv);
}
