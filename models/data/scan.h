#pragma once

#include <cstdint>
#include <filesystem>

#include "models/data/grey_image.h"

namespace paraph {

// An A4 page at 1200 dpi is 139 million pixels.
constexpr int64_t max_scan_pixels = 200'000'000;

// Reads a PNG, JPEG, TIFF, BMP or GIF file, whatever its name, as a viewer shows it: upright,
// with white behind what is transparent. Throws an InputError that names the file.
GreyImage read_scan(const std::filesystem::path& path);

// Whether the file begins as one of those formats.
bool is_scan(const std::filesystem::path& path);

}  // namespace paraph
