#include "models/audit/inspect.h"

#include <algorithm>
#include <array>

#include "models/data/content_hash.h"
#include "models/data/files.h"
#include "models/data/layouts.h"
#include "models/data/motion.h"
#include "models/data/scan.h"

namespace paraph {
namespace {

constexpr Oddity repeated_time{"repeated_timestamps", "repeat a timestamp"};
constexpr Oddity backward_time{"backward_timestamps", "step back in time"};
constexpr Oddity no_times{"no_timestamps", "have no times, and are taken as 200 Hz"};
constexpr Oddity no_pressure{"no_pressure", "have no pressure"};
constexpr Oddity wide_button{"button_above_one",
                             "have a button above 1, so it is no flag for pen down"};

// The extension as it is spelled, the format, and a PNG's depth and colour type.
std::string image_type(const std::filesystem::path& path) {
  const std::string start = read_first_bytes(path, 26);
  return path.extension().string() + start.substr(0, 2) +
         (start.starts_with("\x89PNG") ? start.substr(24) : "");
}

// Paper is the median grey, and ink what lies over half way from it to the farthest grey.
std::vector<TrivialFeature> trivial_features(const GreyImage& scan) {
  std::array<int64_t, 256> counts{};
  for (const uint8_t pixel : scan.pixels) ++counts[pixel];
  int paper = 0;
  for (int64_t below = counts[0]; 2 * below < std::ssize(scan.pixels); below += counts[paper]) {
    ++paper;
  }
  int contrast = 0;
  for (int grey = 0; grey < 256; ++grey) {
    if (counts[grey] > 0) contrast = std::max(contrast, std::abs(grey - paper));
  }
  double ink = 0;
  for (int grey = 0; grey < 256; ++grey) {
    if (2 * std::abs(grey - paper) > contrast) ink += counts[grey];
  }
  return {{"canvas_height", 1.0 * scan.height},
          {"canvas_width", 1.0 * scan.width},
          {"paper_brightness", 1.0 * paper},
          {"ink_amount", ink}};
}

Inspection inspect_scan(const std::filesystem::path& path) {
  Inspection result;
  use_scan(path, [&](const GreyImage& scan) {
    result = {.hash = content_hash(scan),
              .fingerprint = fingerprint_of_scan(scan),
              .file_type = image_type(path),
              .features = trivial_features(scan)};
  });
  return result;
}

double range_of(const PenTrace& trace, double PenPoint::*field) {
  const auto [low, high] = std::minmax_element(
      trace.begin(), trace.end(),
      [&](const PenPoint& a, const PenPoint& b) { return a.*field < b.*field; });
  return (*high).*field - (*low).*field;
}

Inspection inspect_trace(const std::filesystem::path& path) {
  const TraceFile file = read_trace_file(path);
  const PenTrace& trace = file.points;
  naming_file(path, [&] { return recover_motion(trace); });  // For its refusals.
  double pressure = 0;
  double repeats = 0;
  double steps_back = 0;
  for (size_t index = 0; index < trace.size(); ++index) {
    pressure += trace[index].pressure;
    if (!file.has_times || index == 0) continue;
    repeats += trace[index].time == trace[index - 1].time;
    steps_back += trace[index].time < trace[index - 1].time;
  }
  Inspection result{.hash = content_hash_of_trace(trace),
                    .fingerprint = fingerprint_of_trace(trace),
                    .file_type = path.extension().string() + (file.has_times ? " timed" : ""),
                    .features = {{"points", 1.0 * trace.size()},
                                 {"duration", range_of(trace, &PenPoint::time)},
                                 {"trace_width", range_of(trace, &PenPoint::x)},
                                 {"trace_height", range_of(trace, &PenPoint::y)},
                                 {"mean_pressure", pressure / trace.size()},
                                 {"start_time", trace.front().time},
                                 {repeated_time.key, repeats / trace.size()}}};
  if (repeats > 0) result.oddities.push_back(repeated_time);
  if (steps_back > 0) result.oddities.push_back(backward_time);
  if (rate_is_assumed(trace, path)) result.oddities.push_back(no_times);
  if (range_of(trace, &PenPoint::pressure) == 0) result.oddities.push_back(no_pressure);
  if (file.highest_button > 1) result.oddities.push_back(wide_button);
  return result;
}

}  // namespace

Inspection inspect_file(const std::filesystem::path& path) {
  try {
    const FileKind kind = kind_by_name(path);
    const bool is_pen =
        kind == FileKind::text || (kind == FileKind::unknown && !is_scan(path) && is_trace(path));
    return is_pen ? inspect_trace(path) : inspect_scan(path);
  } catch (const InputError& error) {
    return {.error = error.what()};
  }
}

}  // namespace paraph
