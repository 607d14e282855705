// Where a run's folder keeps its reports.
#pragma once

#include <filesystem>
#include <string_view>

namespace paraph {

// Only a file that opens so is ever replaced or removed.
constexpr std::string_view report_opening = "<!DOCTYPE html>\n<!-- A report by Paraph -->\n";

// On the run's own writers.
inline std::filesystem::path report_of(const std::filesystem::path& run) {
  return run / "report.html";
}

// The folder for evaluations on other data or with other options.
inline std::filesystem::path other_reports_of(const std::filesystem::path& run) {
  return run / "reports";
}

// For when another run takes the folder. A report that cannot be removed does not stop it.
void remove_reports(const std::filesystem::path& run);

}  // namespace paraph
