#pragma once

// The parts of read_scan. Their errors give the cause alone, and read_scan adds the file.

#include <cstdint>
#include <filesystem>

#include "models/data/grey_image.h"

namespace paraph {

// Pixels in the order of the file, and how to turn them upright.
struct StoredImage {
  GreyImage image;
  int orientation = 1;  // 1 to 8, as in TIFF and EXIF.
};

// Each decoder calls this with the header's size before it allocates pixels.
void check_scan_size(int64_t height, int64_t width);

inline uint8_t over_white(int grey, int alpha) { return 255 - ((255 - grey) * alpha + 127) / 255; }

StoredImage decode_png(const std::filesystem::path& path);
StoredImage decode_jpeg(const std::filesystem::path& path);
StoredImage decode_bmp_or_gif(const std::filesystem::path& path);
StoredImage decode_tiff(const std::filesystem::path& path);

}  // namespace paraph
