#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace paraph {

// What a file's name and folders say about it.
struct Placement {
  std::filesystem::path corpus;  // The folder that holds all its writers.
  std::string writer;
  bool forged = false;
};

// By the first layout that the absolute path fits.
std::optional<Placement> place_file(const std::filesystem::path& file);

// For messages: how each layout names its files.
std::string describe_layouts();

// Whether a file or folder of this name is what systems and archives leave beside scans.
bool is_clutter(const std::filesystem::path& name);

}  // namespace paraph
