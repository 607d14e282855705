#include "models/data/standardize.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace paraph {
namespace {

struct Histogram {
  std::array<double, 256> shares{};
  double mean = 0;

  explicit Histogram(const GreyImage& image) {
    std::array<int64_t, 256> counts{};
    for (const uint8_t value : image.pixels) ++counts[value];
    for (int value = 0; value < 256; ++value) {
      shares[value] = 1.0 * counts[value] / image.pixels.size();
      mean += value * shares[value];
    }
  }

  int median() const {
    int value = 0;
    for (double below = shares[0]; below < 0.5; below += shares[value]) ++value;
    return value;
  }

  double deviation() const {
    double variance = 0;
    for (int value = 0; value < 256; ++value) variance += shares[value] * std::pow(value - mean, 2);
    return std::sqrt(variance);
  }

  // The last dark value of the two classes that lie furthest apart.
  int otsu_threshold() const {
    int best = 0;
    double best_variance = 0;
    double dark_share = 0;
    double dark_sum = 0;
    for (int value = 0; value < 255; ++value) {
      dark_share += shares[value];
      dark_sum += value * shares[value];
      const double spread = dark_share * (1 - dark_share);
      const double variance =
          spread > 1e-12 ? std::pow(mean * dark_share - dark_sum, 2) / spread : 0;
      if (variance > best_variance) {
        best_variance = variance;
        best = value;
      }
    }
    return best;
  }
};

}  // namespace

GreyImage standardize(GreyImage image, const GreyImage& scan, double unit) {
  const Histogram page(scan);
  const int paper = page.median();
  const int towards_ink = page.mean > paper && paper < 128 ? 1 : -1;
  for (uint8_t& value : image.pixels) value = std::max(towards_ink * (value - paper), 0);
  const double step = std::max(Histogram(image).deviation(), 1e-3) * unit;
  for (uint8_t& value : image.pixels) value = std::min(std::lround(value / step), 255L);
  return image;
}

GreyImage whiten_paper(GreyImage scan) {
  const int threshold = Histogram(scan).otsu_threshold();
  for (uint8_t& value : scan.pixels) value = value > threshold ? 255 : value;
  return scan;
}

}  // namespace paraph
