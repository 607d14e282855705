// Times each variant of softsign as kernel_bench times those of the library: from a cold cache.
#include <benchmark/benchmark.h>

#include <deque>

#include "bench/kernel_timer.h"
#include "examples/softsign/cases.h"

using namespace paraph;

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::vector<Device*> devices{&cpu_device()};
  if (cuda_device_count() > 0) devices.push_back(&cuda_device());

  std::deque<Operands> operands;
  for (Device* device : devices) {
    std::vector<Launch> variants =
        softsign_variants(operands.emplace_back(*device, DType::f32, DType::f32, 1), 1 << 20);
    register_variants({*device, DType::f32, "1M", [=] { return variants; }}, variants);
  }
  benchmark::RunSpecifiedBenchmarks();
}
