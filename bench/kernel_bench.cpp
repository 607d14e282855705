// Times every variant of every launch of every network, or of one kernel on a given shape, from a
// cold cache. Benchmarks are named DEVICE/PRECISION/KERNEL/SHAPE/VARIANT. See docs/profiling.md.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "bench/exit_status.h"
#include "bench/given_kernel.h"
#include "bench/network_kernels.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

void add_given_options(CLI::App& app, GivenKernel& given) {
  constexpr int most = 1 << 28;
  CLI::Option* kernel =
      app.add_option("--kernel", given.kernel,
                     "Time only conv, dense or max_pool, or one pass such as conv_forward")
          ->excludes("--images");
  const auto add_sizes = [&](const char* name, std::vector<int>& sizes, const char* help,
                             int least) {
    return app.add_option(name, sizes, help)
        ->delimiter('x')
        ->check(CLI::Range(least, most).description(""))
        ->needs(kernel);
  };
  kernel->needs(add_sizes("--input", given.input, "Such as 256x19x27x128, or 256x1024", 1));
  app.add_option("--outputs", given.outputs, "Filters, or a dense layer's outputs")->needs(kernel);
  add_sizes("--window", given.window, "Such as 3 or 1x5 (default: 3)", 1)->expected(1, 2);
  add_sizes("--stride", given.stride, "Likewise (default: 1)", 1)->expected(1, 2);
  add_sizes("--pad", given.pad, "Likewise (default: 0)", 0)->expected(1, 2);
}

int run(int argc, char** argv) {
  CLI::App app("Times kernels. Takes Google Benchmark's flags too, such as --benchmark_filter.");
  int images = 0;
  GivenKernel given;
  app.add_option("--images", images, "The networks' batch (default: each one's own)")
      ->envname("PARAPH_BENCH_IMAGES")
      ->check(CLI::Range(1, 1 << 16));
  add_given_options(app, given);
  app.allow_extras();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  std::vector<std::string> extras = app.remaining();
  std::vector<char*> flags{argv[0]};
  for (std::string& extra : extras) flags.push_back(extra.data());
  int flag_count = static_cast<int>(flags.size());
  benchmark::Initialize(&flag_count, flags.data());
  if (benchmark::ReportUnrecognizedArguments(flag_count, flags.data())) return 2;

  if (!given.kernel.empty()) add_cases_of(given);
  std::vector<Device*> devices{&cpu_device()};
  if (cuda_device_count() > 0) devices.push_back(&cuda_device());
  for (Device* device : devices) {
    for (const DType precision : {DType::bf16, DType::f32}) {
      given.kernel.empty() ? register_network_kernels(*device, precision, images)
                           : register_given_kernel(given, *device, precision);
    }
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  const int status = paraph::exit_status_of("kernel_bench", paraph::run, argc, argv);
  // Their memory must go before the devices do.
  paraph::release_network_step();
  benchmark::ClearRegisteredBenchmarks();
  benchmark::Shutdown();
  return status;
}
