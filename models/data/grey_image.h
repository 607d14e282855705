#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace paraph {

// Eight-bit pixels, row by row.
struct GreyImage {
  int height = 0;
  int width = 0;
  std::vector<uint8_t> pixels;

  uint8_t* row(int y) { return pixels.data() + int64_t{y} * width; }
  const uint8_t* row(int y) const { return pixels.data() + int64_t{y} * width; }
};

inline GreyImage black_image(int height, int width) {
  return {height, width, std::vector<uint8_t>(int64_t{height} * width)};
}

void write_png(const std::filesystem::path& path, const GreyImage& image);

}  // namespace paraph
