#include "models/data/preprocess.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/errors.h"
#include "models/data/ink.h"
#include "models/data/resample.h"
#include "models/data/scan.h"

namespace paraph {
namespace {

constexpr std::array<std::string_view, 8> names = {
    "resize",           "clean_box", "clean_moments", "standardized",
    "box_standardized", "otsu",      "pen_features",  "feature_table"};

constexpr double box_margin = 0.04;       // On each side, as a share of the box.
constexpr double ink_outside_box = 1e-3;  // On each side, so that one pixel does not place the box.
constexpr double frame_deviations = 2.2;

// The amount of ink in each row or each column.
using Projection = std::vector<int64_t>;

struct Projections {
  Projection rows;
  Projection columns;
};

Projections project(const GreyImage& ink) {
  const int width = ink.width;
  Projections result{Projection(ink.height), Projection(width)};
  int64_t* columns = result.columns.data();
  for (int y = 0; y < ink.height; ++y) {
    const uint8_t* row = ink.row(y);
    int64_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int x = 0; x < width; ++x) {
      columns[x] += row[x];
      sum += row[x];
    }
    result.rows[y] = sum;
  }
  return result;
}

Extent extent_of_box(const Projection& ink) {
  Projection so_far(ink.size());
  std::partial_sum(ink.begin(), ink.end(), so_far.begin());
  const auto quantile = [&](double share) {
    const double amount = share * so_far.back();
    const auto pixel = std::lower_bound(so_far.begin(), so_far.end(), amount) - so_far.begin();
    return pixel + 1 - (so_far[pixel] - amount) / ink[pixel];
  };
  const double start = quantile(ink_outside_box);
  const double end = quantile(1 - ink_outside_box);
  const double margin = box_margin * (end - start);
  return {start - margin, end + margin};
}

Extent extent_of_moments(const Projection& ink) {
  double mass = 0;
  double sum = 0;
  double sum_of_squares = 0;
  for (size_t pixel = 0; pixel < ink.size(); ++pixel) {
    const double position = pixel + 0.5;
    mass += ink[pixel];
    sum += ink[pixel] * position;
    sum_of_squares += ink[pixel] * position * position;
  }
  constexpr double variance_within_pixel = 1.0 / 12;
  const double centre = sum / mass;
  const double deviation =
      std::sqrt(sum_of_squares / mass - centre * centre + variance_within_pixel);
  return {centre - frame_deviations * deviation, centre + frame_deviations * deviation};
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

GreyImage preprocess(const GreyImage& scan, Preprocessing preprocessing, int height, int width) {
  const GreyImage ink = extract_ink(scan);  // In every mode, because it refuses a blank page.
  if (preprocessing == Preprocessing::resize) {
    return resample(scan, {0, 1.0 * scan.height}, {0, 1.0 * scan.width}, height, width);
  }
  const auto extent = preprocessing == Preprocessing::clean_box ? extent_of_box : extent_of_moments;
  const Projections projections = project(ink);
  return resample(ink, extent(projections.rows), extent(projections.columns), height, width);
}

GreyImage load_scan(const std::filesystem::path& path, Preprocessing preprocessing, int height,
                    int width) {
  return preprocess_file(read_scan(path), path, preprocessing, height, width);
}

GreyImage preprocess_file(const GreyImage& scan, const std::filesystem::path& path,
                          Preprocessing preprocessing, int height, int width) {
  try {
    return preprocess(scan, preprocessing, height, width);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace paraph
