#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace paraph {

constexpr int64_t max_trace_bytes = 16'000'000;
constexpr int max_trace_points = 200'000;

// In the tablet's own units. A column that the file lacks has its default at every point.
struct PenPoint {
  double x = 0;
  double y = 0;
  double time = 0;
  double pressure = 1;  // Zero in the air.
};

using PenTrace = std::vector<PenPoint>;

// Reads a table with named columns, an SVC2004 file or a SigComp2011 .HWR file, whatever its name.
// Throws an InputError that names the file.
PenTrace read_trace(const std::filesystem::path& path);

bool is_trace(const std::filesystem::path& path);

}  // namespace paraph
