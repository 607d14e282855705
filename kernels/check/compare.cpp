#include "kernels/check/compare.h"

#include <algorithm>
#include <limits>

namespace paraph {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Beyond a few images, `plain` is only bearable on a GPU.
constexpr int small_batch = 4;

struct Result {
  DType dtype;
  std::vector<std::byte> bytes;
};

void run(const Launch& launch, Operands& operands) {
  launch.run({operands.device(), operands.workspace(launch.workspace_bytes)});
  operands.device().synchronize();
}

std::vector<Result> reference_results(const KernelCase& kernel_case, Device& device,
                                      DType precision, int images) {
  Operands operands(device, precision, DType::f64, images);
  run(kernel_case.bind(operands).at(0), operands);
  std::vector<Result> results;
  for (const Operands::Operand& operand : operands.all()) {
    if (!operand.name.empty()) results.push_back({operand.dtype, operands.read(operand)});
  }
  return results;
}

double error_between(const Result& actual, const Result& reference) {
  if (actual.dtype == DType::bytes) return actual.bytes == reference.bytes ? 0 : infinity;
  const void* actual_values = actual.bytes.data();
  const void* reference_values = reference.bytes.data();
  return dispatch(actual.dtype, [&]<class Actual>() {
    return dispatch(reference.dtype, [&]<class Reference>() {
      return relative_error(as<Actual>(actual_values), as<Reference>(reference_values),
                            actual.bytes.size() / sizeof(Actual));
    });
  });
}

}  // namespace

std::vector<Check> check_variants(const KernelCase& kernel_case, Device& device, DType precision,
                                  int images) {
  const bool is_large = kernel_case.label.is_network_shape && images > small_batch;
  const std::vector<Result> expected =
      reference_results(kernel_case, is_large ? device : cpu_device(), precision, images);

  Operands operands(device, precision, precision, images);
  const std::vector<Launch> launches = kernel_case.bind(operands);
  std::vector<Check> checks;
  for (const Launch& launch : launches) {
    // The odd shapes cover `plain`. On a network's it is slow, and matters only if it is the
    // default.
    const bool is_default = &launch == &launches.front();
    if (launch.rung == Rung::plain && kernel_case.label.is_network_shape && !is_default) continue;
    Check check{std::string(launch.kernel), kernel_case.label.text, std::string(launch.variant),
                precision};
    operands.reset_results();
    run(launch, operands);
    auto reference = expected.begin();
    for (const Operands::Operand& operand : operands.all()) {
      if (operand.name.empty()) continue;
      check.include(error_between({operand.dtype, operands.read(operand)}, *reference++),
                    operand.name);
    }
    if (!operands.guards_intact()) check.include(infinity, "a write out of bounds");
    checks.push_back(check);
  }
  return checks;
}

}  // namespace paraph
