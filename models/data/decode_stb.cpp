// JPEG, BMP and GIF through stb_image, with the orientation from libexif.

#include <libexif/exif-data.h>
#include <stb_image.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <string>

#include "models/data/decoders.h"

namespace paraph {
namespace {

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

void claim_pixels(const Decoding& decoding) {
  int width = 0;
  int height = 0;
  if (stbi_info(decoding.path.c_str(), &width, &height, nullptr) == 0) {
    refuse_as_undecodable("unreadable header");
  }
  decoding.allowance.claim(std::abs(int64_t{height}), width);  // A top-down BMP's is negative.
}

GreyImage decode_pixels(const Decoding& decoding, Channels channels) {
  claim_pixels(decoding);
  const stbi_io_callbacks callbacks{WatchedFile::read, WatchedFile::skip, WatchedFile::at_end};
  WatchedFile watched{std::ifstream(decoding.path, std::ios::binary)};
  int width = 0;
  int height = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> decoded(
      stbi_load_from_callbacks(&callbacks, &watched, &width, &height, nullptr, channels),
      stbi_image_free);
  if (watched.read_past_end || (!decoded && watched.file.eof())) refuse_as_cut_short();
  if (!decoded) refuse_as_undecodable(stbi_failure_reason());

  const uint8_t* from = decoded.get();
  if (channels == grey_only) return {height, width, {from, from + int64_t{height} * width}};
  GreyImage image = black_image(height, width);
  const Backdrop backdrop = decoding.backdrop;
  uint8_t* to = image.pixels.data();
  const size_t count = image.pixels.size();
#pragma omp simd
  for (size_t i = 0; i < count; ++i) to[i] = over(backdrop, from[2 * i], from[2 * i + 1]);
  return image;
}

// Takes ownership of `exif`, which may be null.
int orientation_in(ExifData* exif) {
  if (exif == nullptr) return 1;
  const std::unique_ptr<ExifData, void (*)(ExifData*)> owner(exif, exif_data_unref);
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif));
}

}  // namespace

int orientation_in_exif(std::string_view block) {
  constexpr size_t max_bytes = 0xfff0;  // As much as libexif reads.
  const std::string exif = std::string("Exif\0\0", 6).append(block.substr(0, max_bytes));
  return orientation_in(
      exif_data_new_from_data(reinterpret_cast<const uint8_t*>(exif.data()), exif.size()));
}

StoredImage decode_jpeg(const Decoding& decoding) {
  return {decode_pixels(decoding, grey_only),
          orientation_in(exif_data_new_from_file(decoding.path.c_str()))};
}

StoredImage decode_bmp_or_gif(const Decoding& decoding) {
  return {.image = decode_pixels(decoding, grey_and_alpha), .has_alpha = true};
}

}  // namespace paraph
