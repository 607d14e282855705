#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "apps/terminal.h"
#include "engine/check/check_suite.h"

namespace paraph {
namespace {

class Gradcheck {
 public:
  explicit Gradcheck(CLI::App& app) : device_(app) {
    app.description("Check gradients against central differences, and kernels against `plain`");
    app.add_option("layers", layers_, "Such as conv or max_pool (default: all)")
        ->type_name("LAYER");
    add_json_flag(app, as_json_);
  }

  Exit run() const {
    std::vector<Device*> devices{&device_.device()};
    if (device_.is_auto() && devices[0]->info().is_cuda) devices.push_back(&cpu_device());

    json rows = json::array();
    int failed = 0;
    for (Device* device : devices) {
      const std::vector<Check> checks = worst_of_each_variant(run_checks(
          *device, layers_,
          [show = progress_display()](int done, int total) { show("checking", done, total); }));
      if (!as_json_) print_table(device->info().name, checks);
      for (const Check& check : checks) {
        failed += check.passed() ? 0 : 1;
        rows.push_back({{"device", device->info().name},
                        {"layer", check.layer},
                        {"variant", check.variant},
                        {"precision", name_of(check.precision)},
                        {"error", std::min(check.error, std::numeric_limits<double>::max())},
                        {"tolerance", check.tolerance()},
                        {"passed", check.passed()},
                        {"worst_shape", check.shape},
                        {"worst_tensor", check.worst}});
      }
    }
    as_json_ ? print_json({{"checks", rows}})
             : fmt::print("{} passed, {} failed\n", rows.size() - failed, failed);
    return failed == 0 ? Exit::done : Exit::rejected;
  }

 private:
  static void print_table(const std::string& device, const std::vector<Check>& checks) {
    fmt::print("On {}. f64 is compared with central differences, the rest with `plain` in f64.\n",
               device);
    fmt::print("{:<30}{:<18}{:<6}{:>9}{:>11}\n", "layer", "variant", "type", "error", "tolerance");
    for (const Check& check : checks) {
      fmt::print("{:<30}{:<18}{:<6}{:>9.1e}{:>11.0e}  {}\n", check.layer, check.variant,
                 name_of(check.precision), check.error, check.tolerance(),
                 check.passed() ? "ok" : fmt::format("FAILED: {} on {}", check.worst, check.shape));
    }
  }

  DeviceFlags device_;
  std::vector<std::string> layers_;
  bool as_json_ = false;
};

}  // namespace

Action gradcheck_command(CLI::App& app) { return action_of<Gradcheck>(app); }

}  // namespace paraph
