#include "models/data/grey_image.h"

#include <fmt/core.h>
#include <png.h>
#include <zlib.h>

#include <fstream>
#include <stdexcept>

namespace paraph {
namespace {

struct PngWriter {
  png_struct* png = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_struct*, const char* reason) { throw std::runtime_error(reason); }, nullptr);
  png_info* info = png_create_info_struct(png);

  ~PngWriter() { png_destroy_write_struct(&png, &info); }
};

void write_to_stream(png_struct* png, png_byte* bytes, size_t count) {
  static_cast<std::ostream*>(png_get_io_ptr(png))
      ->write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(count));
}

}  // namespace

void write_png(const std::filesystem::path& path, const GreyImage& image) {
  std::ofstream file(path, std::ios::binary);
  const PngWriter writer;
  if (writer.info == nullptr) throw std::bad_alloc();
  png_struct* png = writer.png;
  png_set_write_fn(png, static_cast<std::ostream*>(&file), write_to_stream, [](png_struct*) {});
  png_set_IHDR(png, writer.info, image.width, image.height, 8, PNG_COLOR_TYPE_GRAY,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // Ink on flat paper packs smallest and fastest as plain runs.
  png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_NONE);
  png_set_compression_strategy(png, Z_RLE);
  png_write_info(png, writer.info);
  for (int y = 0; y < image.height; ++y) png_write_row(png, image.row(y));
  png_write_end(png, nullptr);
  if (!file.flush()) throw std::runtime_error(fmt::format("{}: cannot be written", path.string()));
}

}  // namespace paraph
