#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "engine/host_tensor.h"

namespace paraph {

struct Safetensors {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata;
};

// Writes atomically, and adds a "checksum" of the tensors and metadata to the metadata.
void write_safetensors(const std::filesystem::path& path, const Safetensors& content);

// Maps the file and returns its F32 tensors; those of other types are left out. A file that is cut
// short, foreign or at odds with its checksum is an InputError.
Safetensors read_safetensors(const std::filesystem::path& path);

}  // namespace paraph
