// Signatures as vectors, for other tools to classify or plot.
#pragma once

#include <filesystem>
#include <vector>

#include "engine/host_tensor.h"
#include "models/data/progress.h"
#include "models/run/model.h"

namespace paraph {

// One row a file, in order. For a network that encodes a sample as maps, they are laid end to end.
HostTensor embed(const Model& model, const std::vector<std::filesystem::path>& files,
                 const Backend& backend, const Progress& progress = {});

// A matrix in NumPy's format.
void write_npy(const std::filesystem::path& path, const HostTensor& matrix);

}  // namespace paraph
