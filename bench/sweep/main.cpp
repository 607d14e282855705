// The program behind the `sweep` stage of tools/gpu-check. See docs/profiling.md.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "bench/exit_status.h"
#include "bench/sweep/sweep.h"
#include "kernels/errors.h"
#include "models/training/random_step.h"

namespace paraph {
namespace {

int run(int argc, char** argv) {
  CLI::App app("Checks and times every CUDA variant of each launch of a network.");
  std::string model;
  std::string file;
  int hang_seconds = 10;
  app.add_option("--model", model, "The network")->required();
  app.add_option("--journal", file, "JSON lines to add to")->required();
  app.add_option("--hang", hang_seconds, "Seconds for one variant")
      ->check(CLI::Range(1, 86400))
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const Network& network = network_named(model);
  Device& device = cuda_device();
  const DType precision = fastest_precision(device);
  Journal journal(file, hang_seconds);
  if (!journal.has_ceilings()) journal.add_ceilings(measure_roofline(device, precision), precision);
  const int images = device.info().is_emulated ? group_size(network) : network.profile_images;
  sweep(network, images, {device, precision}, journal);
  return 0;
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  return paraph::exit_status_of("kernel_sweep", paraph::run, argc, argv);
}
