#include "models/data/ink_frame.h"

#include <cmath>

namespace paraph {
namespace {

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

InkFrame frame_of_ink(const GreyImage& ink) {
  const Projections projections = project(ink);
  return {extent_of_moments(projections.rows), extent_of_moments(projections.columns)};
}

}  // namespace paraph
