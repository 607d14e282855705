#pragma once

#include <filesystem>
#include <functional>

#include "models/data/grey_image.h"

namespace paraph {

// Reads a PNG, JPEG, TIFF, BMP or GIF file, whatever its name, as a viewer shows it: upright, with
// white behind what is transparent, or black if the ink is white. Throws an InputError that names
// the file.
GreyImage read_scan(const std::filesystem::path& path);

// The same for many threads at once: the scan counts against the limit on pixels in memory until
// `use` returns, so `use` must not read another. Its InputErrors get the file's name too.
void use_scan(const std::filesystem::path& path, const std::function<void(const GreyImage&)>& use);

// Whether the file begins as one of those formats.
bool is_scan(const std::filesystem::path& path);

}  // namespace paraph
