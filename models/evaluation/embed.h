// Signatures as vectors, for other tools to classify or plot.
#pragma once

#include <filesystem>
#include <vector>

#include "models/data/progress.h"
#include "models/evaluation/encoder.h"
#include "models/run/model.h"

namespace paraph {

// A file that cannot be used is an InputError.
std::vector<Encoding> encode_files(const Verifier& verifier, Parameters& parameters,
                                   const PlanOptions& options,
                                   std::span<const std::filesystem::path> files,
                                   const Progress& progress = {});

// Writes a matrix in NumPy's format with one row a file, in order, and returns its shape. For a
// network that encodes a sample as maps, they are laid end to end. Memory does not grow with the
// number of files.
Shape embed(const Model& model, const std::vector<std::filesystem::path>& files,
            const std::filesystem::path& out, const Backend& backend,
            const Progress& progress = {});

}  // namespace paraph
