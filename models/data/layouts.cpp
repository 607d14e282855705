#include "models/data/layouts.h"

#include <algorithm>
#include <array>
#include <vector>

namespace paraph {
namespace {

using std::filesystem::path;

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return text;
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// The parts of a file's name without its extension, in lower case.
std::vector<std::string> name_parts(const path& file, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : lower_case(file.stem())) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

Placement in_writer_folder(const path& folder, bool forged) {
  return {folder.parent_path(), folder.filename(), forged};
}

std::optional<Placement> place_plain(const path& file) {
  const path folder = file.parent_path();
  const std::string label = lower_case(folder.filename());
  if (label != "genuine" && label != "forged") return std::nullopt;
  return in_writer_folder(folder.parent_path(), label == "forged");
}

std::optional<Placement> place_bhsig260(const path& file) {
  const std::vector<std::string> parts = name_parts(file, '-');
  if (parts.size() < 5 || parts[1] != "s" || (parts[3] != "g" && parts[3] != "f"))
    return std::nullopt;
  const path folder = file.parent_path();
  if (!is_number(folder.filename().native())) return std::nullopt;
  return in_writer_folder(folder, parts[3] == "f");
}

// Copies of CEDAR also come with a folder a writer, or with all files in one.
std::optional<Placement> place_cedar(const path& file) {
  const std::vector<std::string> parts = name_parts(file, '_');
  if (parts.size() != 3 || (parts[0] != "original" && parts[0] != "forgeries") ||
      !is_number(parts[1])) {
    return std::nullopt;
  }
  const path folder = file.parent_path();
  const std::string name = lower_case(folder.filename());
  const bool nested = name == "full_org" || name == "full_forg" || is_number(name);
  return Placement{nested ? folder.parent_path() : folder, parts[1], parts[0] == "forgeries"};
}

struct Layout {
  std::string_view example;
  std::optional<Placement> (*place)(const path& file);
};

constexpr std::array layouts = {
    Layout{"WRITER/{genuine,forged}/FILE", place_plain},
    Layout{"BHSig260's 001/H-S-1-G-01.tif", place_bhsig260},
    Layout{"CEDAR's full_org/original_1_1.png", place_cedar},
};

}  // namespace

std::optional<Placement> place_file(const path& file) {
  for (const Layout& layout : layouts) {
    if (auto placement = layout.place(file)) return placement;
  }
  return std::nullopt;
}

std::string describe_layouts() {
  std::string text;
  for (const Layout& layout : layouts)
    text.append(text.empty() ? "" : ", or ").append(layout.example);
  return text;
}

bool is_clutter(const path& name) {
  constexpr std::array names = {"__macosx", "@eadir", "icon\r", "readme", "license", "licence"};
  constexpr std::array extensions = {".db",  ".ini", ".txt", ".md",      ".csv",    ".json",
                                     ".xml", ".xmp", ".aae", ".genuine", ".forgery"};
  const auto is_among = [](const auto& list, const std::string& text) {
    return std::find(list.begin(), list.end(), lower_case(text)) != list.end();
  };
  return name.native().starts_with('.') || is_among(names, name.stem()) ||
         is_among(extensions, name.extension());
}

}  // namespace paraph
