#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace paraph {

// What a file's name and folders say about it.
struct Placement {
  std::filesystem::path corpus;  // The folder that holds all its writers.
  std::string writer;
  bool forged = false;
};

// By the first layout that the absolute path fits.
std::optional<Placement> place_file(const std::filesystem::path& file);

// By its extension: a text file in a layout is a pen trace.
enum class FileKind { image, text, unknown };
FileKind kind_by_name(const std::filesystem::path& name);

// Whether a file or folder of this name is what systems and archives leave beside signatures.
bool is_clutter(const std::filesystem::path& name, bool is_folder);

}  // namespace paraph
