#pragma once

#include <algorithm>
#include <cmath>

#include "models/data/grey_image.h"

namespace paraph {

inline GreyImage white_page(int height, int width) {
  return {height, width, std::vector<uint8_t>(int64_t{height} * width, 255)};
}

inline void draw_disc(GreyImage& page, double centre_y, double centre_x, double radius) {
  for (int y = static_cast<int>(centre_y - radius - 1); y <= centre_y + radius; ++y) {
    for (int x = static_cast<int>(centre_x - radius - 1); x <= centre_x + radius; ++x) {
      const double outside = std::hypot(y + 0.5 - centre_y, x + 0.5 - centre_x) - radius + 0.5;
      page.row(y)[x] = std::min<double>(page.row(y)[x], 255 * std::clamp(outside, 0.0, 1.0));
    }
  }
}

// Black loops on a white page of 140 x 380 times the scale, in rows 35 to 105 and columns 40 to
// 340.
inline GreyImage scribble(int variant = 0, int scale = 1) {
  GreyImage page = white_page(140 * scale, 380 * scale);
  constexpr int steps = 1500;
  for (int step = 0; step <= steps; ++step) {
    const double t = 1.0 * step / steps;
    const double angle = (30 + 0.37 * variant) * t;
    draw_disc(page, scale * (70 + (33 - 15 * t) * std::sin(angle)),
              scale * (55 + 270 * t - 15 * std::cos(angle)), 2.0 * scale);
  }
  return page;
}

// A copy whose pixels are change(value, y, x).
template <class Change>
GreyImage changed(GreyImage image, Change change) {
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      image.row(y)[x] = std::lround(std::clamp<double>(change(image.row(y)[x], y, x), 0, 255));
    }
  }
  return image;
}

// The norm of the difference over that of the reference.
inline double difference(const GreyImage& image, const GreyImage& reference) {
  if (image.height != reference.height || image.width != reference.width) return INFINITY;
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    error += std::pow(image.pixels[i] - reference.pixels[i], 2);
    norm += std::pow(reference.pixels[i], 2);
  }
  return std::sqrt(error / norm);
}

}  // namespace paraph
