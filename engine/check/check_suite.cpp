#include "engine/check/check_suite.h"

#include <fmt/format.h>

#include <set>

#include "engine/check/gradient_check.h"
#include "kernels/check/compare.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

struct Job {
  std::string layer;
  std::function<std::vector<Check>()> run;
};

void add_kernel_jobs(Device& device, bool with_network_shapes, std::vector<Job>& jobs) {
  for (const KernelCase& kernel_case : kernel_cases()) {
    if (kernel_case.label.is_network_shape && !with_network_shapes) continue;
    for (const DType precision : {DType::f32, DType::bf16}) {
      jobs.push_back({std::string(kernel_case.kernel), [&kernel_case, &device, precision] {
                        return check_variants(kernel_case, device, precision, 1);
                      }});
    }
  }
}

std::vector<Check> run_jobs(const std::vector<Job>& jobs,
                            const std::function<void(int, int)>& progress = {}) {
  std::vector<Check> checks;
  int done = 0;
  for (const Job& job : jobs) {
    std::ranges::move(job.run(), std::back_inserter(checks));
    if (progress) progress(++done, static_cast<int>(jobs.size()));
  }
  return checks;
}

bool names(const std::string& asked, const Job& job) {
  return job.layer == asked || job.layer.starts_with(asked + "_");
}

}  // namespace

std::vector<Check> run_checks(Device& device, const std::vector<std::string>& layers,
                              const std::function<void(int, int)>& progress) {
  std::vector<Job> jobs;
  std::set<std::string> known;
  for (const LayerCase& layer_case : layer_cases()) {
    jobs.push_back({layer_case.layer, [&] { return check_gradients(layer_case, device); }});
    known.insert(layer_case.layer);
  }
  add_kernel_jobs(device, true, jobs);

  for (const std::string& asked : layers) {
    if (std::ranges::none_of(jobs, [&](const Job& job) { return names(asked, job); })) {
      throw InputError(fmt::format("no layer '{}'; there are: {}", asked, fmt::join(known, ", ")));
    }
  }
  std::erase_if(jobs, [&](const Job& job) {
    return !layers.empty() && std::ranges::none_of(layers, [&](const std::string& asked) {
      return names(asked, job);
    });
  });
  return run_jobs(jobs, progress);
}

std::vector<Check> run_self_test(Device& device) {
  std::vector<Job> jobs;
  add_kernel_jobs(device, false, jobs);
  return run_jobs(jobs);
}

std::vector<Check> worst_of_each_variant(const std::vector<Check>& checks) {
  std::vector<Check> worst;
  for (const Check& check : checks) {
    const auto same = std::ranges::find_if(worst, [&](const Check& other) {
      return other.layer == check.layer && other.variant == check.variant &&
             other.precision == check.precision;
    });
    if (same == worst.end()) {
      worst.push_back(check);
    } else if (check.error > same->error) {
      *same = check;
    }
  }
  return worst;
}

}  // namespace paraph
