#pragma once

// The parts of read_scan. Their errors give the cause alone, and read_scan adds the file.

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "models/data/grey_image.h"
#include "models/data/scan_limits.h"

namespace paraph {

// Pixels in the order of the file, and how to turn them upright.
struct StoredImage {
  GreyImage image;
  int orientation = 1;  // 1 to 8, as in TIFF and EXIF.
  bool has_alpha = false;
};

// What lies behind transparent pixels.
enum class Backdrop : uint8_t { black = 0, white = 255 };

struct Decoding {
  const std::filesystem::path& path;
  PixelAllowance& allowance;  // Claimed with the header's size, before any pixel is allocated.
  Backdrop backdrop = Backdrop::white;
};

inline uint8_t over(Backdrop backdrop, int grey, int alpha) {
  const auto flip = static_cast<int>(backdrop);
  return flip ^ ((grey ^ flip) * alpha + 127) / 255;
}

// stb_image's weights, so that a picture has the same pixels in every lossless format. Model files
// hold hashes of these pixels, so no decoder may ever round them another way.
inline int grey_of(int red, int green, int blue) {
  return (77 * red + 150 * green + 29 * blue) >> 8;
}

[[noreturn]] void refuse_as_cut_short();
[[noreturn]] void refuse_as_undecodable(std::string_view reason);

// From the bytes of an EXIF block, which begin as a TIFF does.
int orientation_in_exif(std::string_view block);

StoredImage decode_png(const Decoding& decoding);
StoredImage decode_jpeg(const Decoding& decoding);
StoredImage decode_bmp_or_gif(const Decoding& decoding);
StoredImage decode_tiff(const Decoding& decoding);

}  // namespace paraph
