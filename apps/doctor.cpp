#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "apps/terminal.h"
#include "engine/check/check_suite.h"
#include "kernels/device/shared_library.h"
#include "kernels/device/simd_target.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

std::string details_of(const DeviceInfo& info) {
  const std::string memory = fmt::format("{:.0f} GB", info.memory_bytes / 1e9);
  if (!info.is_cuda) {
    return fmt::format("{} threads, {}{}, {}", cpu_threads(), name_of(instruction_set()),
                       info.has_fast_bf16 ? " with bf16" : "", memory);
  }
  return fmt::format("sm_{}, {} multiprocessors, {} KB shared a block, {}", info.compute_capability,
                     info.multiprocessors, info.shared_bytes_per_block >> 10, memory);
}

std::string status_of_library(const std::string& file) {
  try {
    SharedLibrary{file};
    return file + " loads";
  } catch (const std::exception& error) {
    return error.what();
  }
}

class Doctor {
 public:
  explicit Doctor(CLI::App& app) {
    app.description("Show devices and libraries, and test the kernels on each device");
    add_threads_flag(app);
    add_json_flag(app, as_json_);
  }

  Exit run() {
    report("version", PARAPH_VERSION);
    for (const auto& [name, file] : library_files()) report(name, status_of_library(file));
    examine("cpu", cpu_device());
    for (int index = 0; index < std::max(cuda_device_count(), 1); ++index) {
      const std::string name = fmt::format("cuda:{}", index);
      try {
        examine(name, cuda_device(index));
      } catch (const InputError& error) {
        report(name, error.what());
      }
    }
    findings_["passed"] = passed_;
    if (as_json_) print_json(findings_);
    return passed_ ? Exit::done : Exit::rejected;
  }

 private:
  void report(const std::string& subject, const std::string& finding) {
    findings_[subject] = finding;
    if (!as_json_) fmt::print("{:<18}{}\n", subject, printable(finding));
  }

  void examine(const std::string& name, Device& device) {
    report(name, fmt::format("{}: {}", device.info().name, details_of(device.info())));
    const std::vector<Check> checks = worst_of_each_variant(run_self_test(device));
    std::string failures;
    for (const Check& check : checks) {
      if (!check.passed()) failures += fmt::format(" {}={}", check.layer, check.variant);
    }
    passed_ = passed_ && failures.empty();
    report(name + " self-test", failures.empty() ? fmt::format("{} checks passed", checks.size())
                                                 : "FAILED:" + failures);
  }

  json findings_;
  bool passed_ = true;
  bool as_json_ = false;
};

}  // namespace

Action doctor_command(CLI::App& app) { return action_of<Doctor>(app); }

}  // namespace paraph
