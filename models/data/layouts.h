#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace paraph {

// A run goes on finding its data by the rules that it began with, so that later releases can resume
// and score it. `first` are those of version 0.1.0.
enum class ListingRules { first, current };

// What a file's name and folders say about it.
struct FilePlace {
  std::filesystem::path corpus;  // The folder that holds all its writers.
  std::string writer;
  bool forged = false;
  bool in_other_words = false;  // Only by a folder such as `fake`, which yields to a manifest.
};

// By the first layout that the absolute path fits.
std::optional<FilePlace> place_file(const std::filesystem::path& file);

// By its extension: a text file in a layout is a pen trace.
enum class FileKind { image, text, unknown };
FileKind kind_by_name(const std::filesystem::path& name);

// Whether a file or folder of this name is what systems and archives leave beside signatures.
bool is_clutter(const std::filesystem::path& name, bool is_folder,
                ListingRules rules = ListingRules::current);

}  // namespace paraph
