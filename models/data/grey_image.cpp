#include "models/data/grey_image.h"

#include <fmt/core.h>
#include <stb_image_write.h>

#include <stdexcept>

namespace paraph {

void write_png(const std::filesystem::path& path, const GreyImage& image) {
  if (stbi_write_png(path.c_str(), image.width, image.height, 1, image.pixels.data(), 0) == 0) {
    throw std::runtime_error(fmt::format("{}: cannot be written", path.string()));
  }
}

}  // namespace paraph
