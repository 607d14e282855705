#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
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

// The same, with what else the file tells.
struct TraceFile {
  PenTrace points;
  bool has_times = false;
  double highest_button = 0;  // In an SVC2004 file, whose format allows 0 and 1.
};
TraceFile read_trace_file(const std::filesystem::path& path);

bool is_trace(const std::filesystem::path& path);

// Whether nothing tells its sampling rate: it has no clock, and is no .HWR file, which is 200 Hz.
bool rate_is_assumed(const PenTrace& trace, const std::filesystem::path& path);

constexpr std::string_view assumed_rate_note = "took traces that have no times as 200 Hz";

}  // namespace paraph
