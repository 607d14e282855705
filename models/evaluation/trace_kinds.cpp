#include "models/evaluation/trace_kinds.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/errors.h"

namespace paraph {

TraceKind kind_of(const PenTrace& trace, const std::filesystem::path& path) {
  const auto is_measured = [](const PenPoint& point) {
    return point.pressure != 0 && point.pressure != 1;
  };
  return {rate_is_assumed(trace, path), std::ranges::any_of(trace, is_measured)};
}

void TraceKinds::admit(const std::filesystem::path& path, TraceKind kind) {
  const bool is_assumed = kind.rate_is_assumed;
  if (first_.empty()) {
    first_ = path;
    rate_is_assumed_ = is_assumed;
  } else if (is_assumed != rate_is_assumed_) {
    throw InputError(fmt::format(
        "{}: has no times, so its speed cannot be compared with that of {}; add a time column, or "
        "name it .hwr if it was sampled at 200 Hz",
        (is_assumed ? path : first_).string(), (is_assumed ? first_ : path).string()));
  }
  (kind.has_pressure ? with_pressure_ : without_pressure_) = path;
}

std::vector<std::string> TraceKinds::notes() const {
  std::vector<std::string> lines;
  if (rate_is_assumed_) lines.emplace_back(assumed_rate_note);
  if (!with_pressure_.empty() && !without_pressure_.empty()) {
    lines.push_back(fmt::format("{} has no pressure and {} has, which sets them further apart",
                                without_pressure_.string(), with_pressure_.string()));
  }
  return lines;
}

}  // namespace paraph
