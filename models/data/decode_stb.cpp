// PNG, JPEG, BMP and GIF through stb_image, with the orientation from libexif.

#include <fmt/core.h>
#include <libexif/exif-data.h>
#include <stb_image.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <string>

#include "kernels/errors.h"
#include "models/data/decoders.h"

namespace paraph {
namespace {

[[noreturn]] void refuse_as_cut_short() { throw InputError("is cut short; copy or scan it again"); }

[[noreturn]] void refuse_as_undecodable(const char* reason) {
  throw InputError(fmt::format("is damaged or of a rare kind ({}); save it again as PNG", reason));
}

// stb_image pads a JPEG or BMP that ends early and reports success, so it reads through this.
struct WatchedFile {
  std::ifstream file;
  bool read_past_end = false;

  static int read(void* self, char* bytes, int size) {
    auto& watched = *static_cast<WatchedFile*>(self);
    const auto count = static_cast<int>(watched.file.read(bytes, size).gcount());
    watched.read_past_end |= count == 0;
    return count;
  }
  static void skip(void* self, int size) {
    static_cast<WatchedFile*>(self)->file.seekg(size, std::ios::cur);
  }
  static int at_end(void* self) { return static_cast<WatchedFile*>(self)->file.peek() == EOF; }
};

enum Channels { grey_only = 1, grey_and_alpha = 2 };

GreyImage decode_pixels(const std::filesystem::path& path, Channels channels) {
  const stbi_io_callbacks callbacks{WatchedFile::read, WatchedFile::skip, WatchedFile::at_end};
  WatchedFile watched{std::ifstream(path, std::ios::binary)};
  int width = 0;
  int height = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> decoded(
      stbi_load_from_callbacks(&callbacks, &watched, &width, &height, nullptr, channels),
      stbi_image_free);
  if (watched.read_past_end || (!decoded && watched.file.eof())) refuse_as_cut_short();
  if (!decoded) refuse_as_undecodable(stbi_failure_reason());

  GreyImage image = black_image(height, width);
  const uint8_t* from = decoded.get();
  if (channels == grey_only) {
    std::copy_n(from, image.pixels.size(), image.pixels.begin());
    return image;
  }
  uint8_t* to = image.pixels.data();
  const size_t count = image.pixels.size();
#pragma omp simd
  for (size_t i = 0; i < count; ++i) to[i] = over_white(from[2 * i], from[2 * i + 1]);
  return image;
}

void check_header(const std::filesystem::path& path) {
  int width = 0;
  int height = 0;
  if (stbi_info(path.c_str(), &width, &height, nullptr) == 0) {
    refuse_as_undecodable("unreadable header");
  }
  check_scan_size(std::abs(int64_t{height}), width);  // A top-down BMP has a negative height.
}

// Takes ownership of `exif`, which may be null.
int orientation_in(ExifData* exif) {
  if (exif == nullptr) return 1;
  const std::unique_ptr<ExifData, void (*)(ExifData*)> owner(exif, exif_data_unref);
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif));
}

std::string read_bytes(std::istream& file, size_t count) {
  std::string bytes(count, '\0');
  if (!file.read(bytes.data(), std::ssize(bytes))) refuse_as_cut_short();
  return bytes;
}

uint32_t read_big_endian(std::istream& file) {
  uint32_t value = 0;
  for (const char byte : read_bytes(file, 4)) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

}  // namespace

// The chunks are walked here because stb_image neither gives the size of a huge PNG nor reads eXIf.
StoredImage decode_png(const std::filesystem::path& path) {
  constexpr int64_t magic_bytes = 8;
  constexpr int64_t chunk_frame_bytes = 12;  // Length, type and checksum.
  constexpr uint32_t max_exif_bytes = 0xfff0;
  std::ifstream file(path, std::ios::binary);
  int orientation = 1;
  std::string type;
  for (int64_t chunk = magic_bytes; type != "IEND";) {
    const uint32_t length = read_big_endian(file.seekg(chunk));
    type = read_bytes(file, 4);
    if (type == "IHDR") {
      const uint32_t width = read_big_endian(file);
      check_scan_size(read_big_endian(file), width);
    } else if (type == "eXIf") {
      const std::string exif =
          std::string("Exif\0\0", 6) + read_bytes(file, std::min(length, max_exif_bytes));
      orientation = orientation_in(
          exif_data_new_from_data(reinterpret_cast<const uint8_t*>(exif.data()), exif.size()));
    }
    chunk += chunk_frame_bytes + length;
  }
  return {decode_pixels(path, grey_and_alpha), orientation};
}

StoredImage decode_jpeg(const std::filesystem::path& path) {
  check_header(path);
  return {decode_pixels(path, grey_only), orientation_in(exif_data_new_from_file(path.c_str()))};
}

StoredImage decode_bmp_or_gif(const std::filesystem::path& path) {
  check_header(path);
  return {decode_pixels(path, grey_and_alpha)};
}

}  // namespace paraph
