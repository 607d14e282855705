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
};

void write_png(const std::filesystem::path& path, const GreyImage& image);

}  // namespace paraph
