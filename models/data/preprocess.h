#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "models/data/grey_image.h"
#include "models/data/trace.h"

namespace paraph {

enum class Preprocessing {
  resize,        // A bilinear resize and nothing else.
  clean,         // Bright ink on zero, centred on its mass, and each axis scaled by its deviation.
  standardized,  // Resized, inverted so that paper is zero, and divided by its standard deviation.
  box_standardized,  // The same for the ink's bounding box.
  otsu,              // Paper made white by Otsu's threshold, the ink's greys kept, then resized.
  pen_features,      // No image: the global features of a pen trace, 47 or 100.
  feature_table,     // No image: a row of a table of ready features.
  time_functions,    // No image: a pen trace's quantities over time, a row for each step.
};

inline bool takes_traces(Preprocessing preprocessing) {
  return preprocessing == Preprocessing::pen_features ||
         preprocessing == Preprocessing::time_functions;
}

// Global features, which training standardises.
inline bool is_one_row(Preprocessing preprocessing) {
  return preprocessing == Preprocessing::pen_features ||
         preprocessing == Preprocessing::feature_table;
}

inline bool takes_scans(Preprocessing preprocessing) {
  return !takes_traces(preprocessing) && preprocessing != Preprocessing::feature_table;
}

// Images are bytes, and a network's input is the byte times this. The standardized modes store
// sixteenths of a deviation.
inline float pixel_scale(Preprocessing preprocessing) {
  const bool in_deviations = preprocessing == Preprocessing::standardized ||
                             preprocessing == Preprocessing::box_standardized;
  return in_deviations ? 1.0F / 16 : 1.0F / 255;
}

// The names that model files store. An unknown one is an InputError.
std::string_view preprocessing_name(Preprocessing preprocessing);
Preprocessing parse_preprocessing(std::string_view name);

// For messages: "scans", "pen traces" or "feature tables".
std::string_view input_name(Preprocessing preprocessing);

// Every mode refuses a blank page with an InputError.
GreyImage preprocess(const GreyImage& scan, Preprocessing preprocessing, int height, int width);

// Reads and preprocesses a file. Every error names it.
GreyImage load_scan(const std::filesystem::path& path, Preprocessing preprocessing, int height,
                    int width);

// As read_trace, and says so when the file is a scan.
PenTrace load_trace(const std::filesystem::path& path);

// `height` x `width` values of a trace that was read from `path`, which its errors name.
std::vector<float> preprocess_file(const PenTrace& trace, const std::filesystem::path& path,
                                   Preprocessing preprocessing, int height, int width);

// The raw features of one signature: a pen trace for pen_features, or a table of one row and
// `width` features for feature_table. Every error names the file.
std::vector<float> load_features(const std::filesystem::path& path, Preprocessing preprocessing,
                                 int width, const std::vector<std::string>& feature_names = {});

}  // namespace paraph
