// stb_image_resize changed its interface between the releases that distributions ship, and the
// older one would take most of the time of loading a corpus.

#include "models/data/resample.h"

#include <algorithm>
#include <cmath>

namespace paraph {
namespace {

// Each new row is a weighted sum of whole old rows, which runs on vectors. The result is
// transposed, so a second call does the other axis.
GreyImage resample_rows_and_transpose(const GreyImage& image, Extent rows, int count) {
  const int width = image.width;
  const double step = (rows.end - rows.start) / count;
  const double radius = std::max(step, 1.0);
  GreyImage result = black_image(width, count);
  std::vector<float> row_sums(width);
  std::vector<uint8_t> row_bytes(width);
  float* sums = row_sums.data();
  uint8_t* bytes = row_bytes.data();
  for (int i = 0; i < count; ++i) {
    const double centre = rows.start + (i + 0.5) * step - 0.5;
    std::fill_n(sums, width, 0.0F);
    float total = 0;
    for (int y = static_cast<int>(std::floor(centre - radius)) + 1; y < centre + radius; ++y) {
      const auto weight = static_cast<float>(1 - std::abs(y - centre) / radius);
      const uint8_t* from = image.row(std::clamp(y, 0, image.height - 1));
#pragma omp simd
      for (int x = 0; x < width; ++x) sums[x] += weight * from[x];
      total += weight;
    }
    const float scale = 1 / total;
#pragma omp simd
    for (int x = 0; x < width; ++x) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround is not vectorised.
      bytes[x] = static_cast<uint8_t>(sums[x] * scale + 0.5F);
    }
    uint8_t* column = result.pixels.data() + i;
    for (int64_t x = 0; x < width; ++x) column[x * count] = bytes[x];
  }
  return result;
}

}  // namespace

GreyImage resample(const GreyImage& image, Extent rows, Extent columns, int height, int width) {
  return resample_rows_and_transpose(resample_rows_and_transpose(image, rows, height), columns,
                                     width);
}

}  // namespace paraph
