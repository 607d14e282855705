// Times every variant on every network shape, on random data and from a cold cache. Benchmarks are
// named DEVICE/PRECISION/KERNEL/SHAPE/VARIANT. PARAPH_BENCH_IMAGES sets the batch (default 256).
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "kernels/check/kernel_case.h"

namespace paraph {
namespace {

struct Subject {
  const KernelCase* kernel_case;
  Device* device;
  DType precision;

  bool operator==(const Subject&) const = default;
};

int batch_images() {
  const char* asked = std::getenv("PARAPH_BENCH_IMAGES");
  return asked != nullptr ? std::stoi(asked) : 256;
}

// The variants of one case run one after another, and share its operands.
class Timer {
 public:
  void time(benchmark::State& state, const Subject& subject, size_t variant) {
    Device& device = *subject.device;
    if (subject != subject_) {
      subject_ = subject;
      operands_ =
          std::make_unique<Operands>(device, subject.precision, subject.precision, batch_images());
      launches_ = subject.kernel_case->bind(*operands_);
      eviction_ = Buffer(device, eviction_bytes);
    }
    const Launch& launch = launches_.at(variant);
    const Buffer workspace(device, launch.workspace_bytes);
    const Device::Work once = [&] { launch.run({device, workspace.data()}); };
    once();
    const Device::Work recorded = device.record(once);
    recorded();
    for ([[maybe_unused]] auto iteration : state) {
      // On a GPU this also keeps the queue busy, so the events time the kernel and not the host.
      device.fill(eviction_.data(), 1, eviction_bytes);
      state.SetIterationTime(device.seconds(recorded));
    }
    constexpr auto rate = benchmark::Counter::kIsIterationInvariantRate;
    state.counters["FLOP"] = {launch.cost.flops, rate};
    state.counters["bytes"] = {launch.cost.bytes, rate};
    state.SetLabel(fmt::format("{}{}", variant == 0 ? "default" : "",
                               device.info().is_emulated ? " emulated" : ""));
  }

 private:
  static constexpr size_t eviction_bytes = size_t{128} << 20;

  Subject subject_{};
  std::unique_ptr<Operands> operands_;
  std::vector<Launch> launches_;
  Buffer eviction_;
};

void register_variants(Timer& timer, const Subject& subject) {
  Operands shapes = Operands::without_memory(*subject.device, subject.precision, batch_images());
  const std::vector<Launch> launches = subject.kernel_case->bind(shapes);
  const bool is_cuda = subject.device->info().is_cuda;
  for (size_t variant = 0; variant < launches.size(); ++variant) {
    const Launch& launch = launches[variant];
    // On a CPU, `plain` takes up to a minute a launch.
    if (!is_cuda && launch.rung == Rung::plain && variant > 0) continue;
    const std::string name =
        fmt::format("{}/{}/{}/{}/{}", is_cuda ? "cuda" : "cpu", name_of(subject.precision),
                    launch.kernel, subject.kernel_case->label.text, launch.variant);
    const int iterations = launch.rung == Rung::plain ? 1 : is_cuda ? 30 : 4;
    benchmark::RegisterBenchmark(
        name.c_str(), [=, &timer](benchmark::State& state) { timer.time(state, subject, variant); })
        ->UseManualTime()
        ->Iterations(iterations)
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  using namespace paraph;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::vector<Device*> devices{&cpu_device()};
  if (cuda_device_count() > 0) devices.push_back(&cuda_device());
  Timer timer;
  for (Device* device : devices) {
    for (const DType precision : {DType::bf16, DType::f32}) {
      for (const KernelCase& kernel_case : kernel_cases()) {
        if (!kernel_case.label.is_network_shape) continue;
        register_variants(timer, {&kernel_case, device, precision});
      }
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
