#pragma once

#include <filesystem>
#include <string_view>

#include "models/data/grey_image.h"

namespace paraph {

// The clean modes give bright ink on a background of zero, whatever the paper, pen and light.
enum class Preprocessing {
  resize,         // A bilinear resize and nothing else.
  clean_box,      // The ink's bounding box, stretched to the frame.
  clean_moments,  // Centred on the ink's centre of mass, each axis scaled by its deviation.
};

// The names that model files store. An unknown one is an InputError.
std::string_view preprocessing_name(Preprocessing preprocessing);
Preprocessing parse_preprocessing(std::string_view name);

// Every mode refuses a blank page with an InputError.
GreyImage preprocess(const GreyImage& scan, Preprocessing preprocessing, int height, int width);

// The same for a scan that was read from `path`, which its errors name.
GreyImage preprocess_file(const GreyImage& scan, const std::filesystem::path& path,
                          Preprocessing preprocessing, int height, int width);

// Reads and preprocesses a file. Every error names it.
GreyImage load_scan(const std::filesystem::path& path, Preprocessing preprocessing, int height,
                    int width);

}  // namespace paraph
