#include "models/data/grey_image.h"

#include <fmt/core.h>
#include <stb_image_write.h>

#include <mutex>
#include <stdexcept>

namespace paraph {

void write_png(const std::filesystem::path& path, const GreyImage& image) {
  // Ink on flat paper packs smaller and faster with no row filter and stb's shortest search.
  static std::once_flag configured;
  std::call_once(configured, [] {
    stbi_write_force_png_filter = 0;
    stbi_write_png_compression_level = 5;
  });
  if (stbi_write_png(path.c_str(), image.width, image.height, 1, image.pixels.data(), 0) == 0) {
    throw std::runtime_error(fmt::format("{}: cannot be written", path.string()));
  }
}

}  // namespace paraph
