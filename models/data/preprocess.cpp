#include "models/data/preprocess.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "kernels/errors.h"
#include "models/data/files.h"
#include "models/data/ink.h"
#include "models/data/ink_frame.h"
#include "models/data/pen_features.h"
#include "models/data/resample.h"
#include "models/data/scan.h"
#include "models/data/standardize.h"
#include "models/data/tables.h"
#include "models/data/time_functions.h"

namespace paraph {
namespace {

constexpr std::array<std::string_view, 8> names = {
    "resize", "clean",        "standardized",  "box_standardized",
    "otsu",   "pen_features", "feature_table", "time_functions"};

[[noreturn]] void refuse_scan(Preprocessing preprocessing) {
  throw InputError(fmt::format("is a scan, and the model takes {}", input_name(preprocessing)));
}

}  // namespace

std::string_view preprocessing_name(Preprocessing preprocessing) {
  return names.at(static_cast<size_t>(preprocessing));
}

Preprocessing parse_preprocessing(std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw InputError(fmt::format("preprocessing '{}': unknown", name));
  return static_cast<Preprocessing>(found - names.begin());
}

std::string_view input_name(Preprocessing preprocessing) {
  if (takes_scans(preprocessing)) return "scans";
  return takes_traces(preprocessing) ? "pen traces" : "feature tables";
}

GreyImage preprocess(const GreyImage& scan, Preprocessing preprocessing, int height, int width) {
  if (!takes_scans(preprocessing)) refuse_scan(preprocessing);
  if (preprocessing == Preprocessing::clean) {
    const GreyImage ink = extract_ink(scan);
    const InkFrame frame = frame_of_ink(ink);
    return resample(ink, frame.rows, frame.columns, height, width);
  }
  Box box = box_of_ink(scan);  // In every mode, because it refuses a blank page.
  if (preprocessing != Preprocessing::box_standardized) box = {0, scan.height, 0, scan.width};
  const auto resize = [&](const GreyImage& image) {
    return resample(image, {1.0 * box.top, 1.0 * box.bottom}, {1.0 * box.left, 1.0 * box.right},
                    height, width);
  };
  if (preprocessing == Preprocessing::resize) return resize(scan);
  if (preprocessing == Preprocessing::otsu) return resize(whiten_paper(scan));
  return standardize(resize(scan), scan, pixel_scale(preprocessing));
}

GreyImage load_scan(const std::filesystem::path& path, Preprocessing preprocessing, int height,
                    int width) {
  GreyImage image;
  use_scan(path,
           [&](const GreyImage& scan) { image = preprocess(scan, preprocessing, height, width); });
  return image;
}

PenTrace load_trace(const std::filesystem::path& path) {
  if (is_scan(path)) naming_file(path, [] { refuse_scan(Preprocessing::pen_features); });
  return read_trace(path);
}

std::vector<float> preprocess_file(const PenTrace& trace, const std::filesystem::path& path,
                                   Preprocessing preprocessing, int height, int width) {
  return naming_file(path, [&] {
    return preprocessing == Preprocessing::time_functions ? time_functions(trace, height)
                                                          : pen_features(trace, width);
  });
}

std::vector<float> load_features(const std::filesystem::path& path, Preprocessing preprocessing,
                                 int width, const std::vector<std::string>& feature_names) {
  if (preprocessing == Preprocessing::pen_features) {
    return preprocess_file(load_trace(path), path, preprocessing, 1, width);
  }
  if (is_scan(path)) naming_file(path, [&] { refuse_scan(preprocessing); });
  try {
    return read_feature_row(path, width, feature_names);
  } catch (const InputError&) {
    if (is_signature_table(path) || !is_trace(path)) throw;
    throw InputError(
        fmt::format("{}: is a pen trace, and the model takes feature tables", path.string()));
  }
}

}  // namespace paraph
