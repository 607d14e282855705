#include "models/run/report_files.h"

#include "models/run/result_file.h"

namespace paraph {

void remove_reports(const std::filesystem::path& run) {
  std::error_code ignored;
  const auto remove_if_ours = [&](const std::filesystem::path& file) {
    if (is_regular_file(file, ignored) && opens_with(file, report_opening)) remove(file, ignored);
  };
  remove_if_ours(report_of(run));
  for (const auto& entry : std::filesystem::directory_iterator(other_reports_of(run), ignored)) {
    remove_if_ours(entry.path());
  }
}

}  // namespace paraph
