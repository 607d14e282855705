#include "kernels/variant.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "kernels/errors.h"

namespace paraph {

std::map<std::string_view, std::set<std::string_view>>& variant_names() {
  static std::map<std::string_view, std::set<std::string_view>> names;
  return names;
}

bool rung_runs_on(Rung rung, DType dtype, const DeviceInfo& device) {
  if (rung == Rung::plain) return true;
  if (dtype == DType::f64) return false;
  switch (rung) {
    case Rung::simd:
      return !device.is_cuda;
    case Rung::mma:
      return device.compute_capability >= 80;
    case Rung::wgmma:
      return device.compute_capability == 90;
    default:
      return device.is_cuda;
  }
}

// The name breaks ties, so that the order of linking never decides.
void sort_best_first(std::vector<Launch>& launches) {
  std::ranges::sort(launches, std::greater{}, [](const Launch& launch) {
    return std::tuple(!launch.only_on_request, launch.rung, launch.preference, launch.variant);
  });
}

void VariantChoice::request(std::string_view op, std::string_view variant) {
  std::vector<std::string_view> kernels;
  std::set<std::string_view> offered;
  for (const auto& [kernel, names] : variant_names()) {
    kernels.push_back(kernel);
    if (op != "all" && op != kernel && !kernel.starts_with(std::string(op) + "_")) continue;
    offered.insert(names.begin(), names.end());
    if (names.contains(variant)) requested_[kernel] = variant;
  }
  if (offered.empty()) {
    throw InputError(fmt::format("no op '{}'; there are: {}", op, fmt::join(kernels, ", ")));
  }
  if (!offered.contains(variant)) {
    throw InputError(
        fmt::format("{} has no variant '{}'; it has: {}", op, variant, fmt::join(offered, ", ")));
  }
}

std::string VariantChoice::text() const {
  std::string text;
  for (const auto& [kernel, variant] : requested_) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", kernel, variant);
  }
  return text;
}

const Launch& VariantChoice::choose(const std::vector<Launch>& candidates) const {
  const Launch& best = candidates.at(0);
  if (const auto request = requested_.find(best.kernel); request != requested_.end()) {
    const auto match = std::ranges::find(candidates, request->second, &Launch::variant);
    if (match != candidates.end()) return *match;
  }
  return best;
}

}  // namespace paraph
