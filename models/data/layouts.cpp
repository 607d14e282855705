#include "models/data/layouts.h"

#include <algorithm>
#include <array>
#include <vector>

#include "models/data/text.h"

namespace paraph {
namespace {

using std::filesystem::path;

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

// The two or three numbers of a name such as 001_02, or none.
std::vector<std::string> name_numbers(const path& file) {
  std::vector<std::string> parts = name_parts(file, '_');
  const bool fits =
      parts.size() >= 2 && parts.size() <= 3 && std::all_of(parts.begin(), parts.end(), is_digits);
  return fits ? parts : std::vector<std::string>();
}

std::string name_of(const path& folder) { return lower_case(folder.filename()); }

// Leaves a folder that only groups the files of a corpus.
path above_if(bool groups, const path& folder) { return groups ? folder.parent_path() : folder; }

path above_number(const path& folder) { return above_if(is_digits(name_of(folder)), folder); }

FilePlace in_writer_folder(const path& folder, bool forged) {
  return {folder.parent_path(), folder.filename(), forged};
}

// NFI-SSSKKOOO: signer, sample, owner.
std::optional<FilePlace> place_kaggle30(const path& file) {
  const std::vector<std::string> parts = name_parts(file, '-');
  if (parts.size() != 2 || parts[0] != "nfi" || parts[1].size() != 8 || !is_digits(parts[1])) {
    return std::nullopt;
  }
  const std::string owner = parts[1].substr(5);
  const path folder = file.parent_path();
  const std::string label = name_of(folder);
  return FilePlace{above_number(above_if(is_among(label, {"genuine", "forged"}), folder)), owner,
                   label == "forged" || !parts[1].starts_with(owner)};
}

std::optional<FilePlace> place_plain(const path& file) {
  const path folder = file.parent_path();
  const std::string label = name_of(folder);
  if (label != "genuine" && label != "forged") return std::nullopt;
  return in_writer_folder(folder.parent_path(), label == "forged");
}

std::optional<FilePlace> place_bhsig260(const path& file) {
  const std::vector<std::string> parts = name_parts(file, '-');
  if (parts.size() < 5 || parts[1] != "s" || !is_among(parts[3], {"g", "f"})) return std::nullopt;
  const path folder = file.parent_path();
  if (!is_digits(name_of(folder))) return std::nullopt;
  return in_writer_folder(folder, parts[3] == "f");
}

// Copies of CEDAR also come with a folder a writer, or with all files in one.
std::optional<FilePlace> place_cedar(const path& file) {
  const std::vector<std::string> parts = name_parts(file, '_');
  if (parts.size() != 3 || !is_among(parts[0], {"original", "forgeries"}) || !is_digits(parts[1])) {
    return std::nullopt;
  }
  const path folder = file.parent_path();
  const std::string name = name_of(folder);
  return FilePlace{above_if(is_among(name, {"full_org", "full_forg"}) || is_digits(name), folder),
                   parts[1], parts[0] == "forgeries"};
}

std::optional<FilePlace> place_gpds(const path& file) {
  const std::vector<std::string> parts = name_parts(file, '-');
  if (parts.size() != 3 || !is_among(parts[0], {"c", "cf"}) || !is_digits(parts[1])) {
    return std::nullopt;
  }
  return FilePlace{above_number(file.parent_path()), parts[1], parts[0] == "cf"};
}

// UwSk: samples 1 to 20 are genuine, and 21 to 40 forged.
std::optional<FilePlace> place_svc2004(const path& file) {
  const std::vector<std::string> parts = name_parts(file, 's');
  if (parts.size() != 2 || !parts[0].starts_with('u') || !is_digits(parts[0].substr(1)) ||
      !is_digits(parts[1]) || parts[1].size() > 2 || std::stoi(parts[1]) > 40) {
    return std::nullopt;
  }
  return FilePlace{file.parent_path(), parts[0].substr(1), std::stoi(parts[1]) > 20};
}

// SigComp2011 writes a forger's four digits before the writer's three.
std::string sigcomp_writer(const std::string& number) {
  return number.size() == 7 ? number.substr(4) : number;
}

// WWW_K, FFFFWWW_K or FFF_WWW_KK.
std::optional<FilePlace> place_sigcomp_training(const path& file) {
  const path folder = file.parent_path();
  std::string name = name_of(folder);
  std::replace(name.begin(), name.end(), '_', ' ');
  const bool forged = is_among(name, {"offline forgeries", "online forgeries"});
  if (!forged && !is_among(name, {"offline genuine", "online genuine"})) return std::nullopt;
  const std::vector<std::string> numbers = name_numbers(file);
  if (numbers.empty()) return std::nullopt;
  const path set = folder.parent_path();
  return FilePlace{above_if(name_of(set) == "trainingset", set),
                   sigcomp_writer(numbers[numbers.size() - 2]), forged};
}

// K_WWW, K_FFFFWWW or K_FFF_WWW, in the writer's folder or under Reference(N) or Questioned(N).
std::optional<FilePlace> place_sigcomp_test(const path& file) {
  const std::vector<std::string> numbers = name_numbers(file);
  if (numbers.empty()) return std::nullopt;
  const std::string writer = sigcomp_writer(numbers.back());
  const bool has_folder = name_of(file.parent_path()) == writer;
  const path set = above_if(has_folder, file.parent_path());
  const bool grouped = name_of(set).starts_with("ref") || name_of(set).starts_with("questioned");
  if (writer.size() != 3 || numbers[0].size() > 2 || (!has_folder && !grouped)) return std::nullopt;
  return FilePlace{above_if(grouped, set), writer, numbers.size() == 3 || numbers.back() != writer};
}

// Its train and test folders repeat writers and images, so they are one corpus.
std::optional<FilePlace> place_sign_data(const path& file) {
  constexpr std::string_view suffix = "_forg";
  const path folder = file.parent_path();
  std::string writer = name_of(folder);
  const bool forged = writer.ends_with(suffix);
  if (forged) writer.resize(writer.size() - suffix.size());
  if (!is_digits(writer)) return std::nullopt;
  const path set = folder.parent_path();
  const bool grouped = is_among(name_of(set), {"train", "test"});
  const bool fits = forged || (grouped && !name_numbers(file).empty()) ||
                    is_directory(set / (writer + std::string(suffix)));
  if (!fits) return std::nullopt;
  return FilePlace{above_if(grouped, set), writer, forged};
}

// The plain layout, with another word for a label.
std::optional<FilePlace> place_plain_in_other_words(const path& file) {
  const path folder = file.parent_path();
  const std::string label = name_of(folder);
  const bool forged = is_among(label, {"forgery", "forgeries", "fake", "skilled"});
  if (!forged && label != "real") return std::nullopt;
  FilePlace placement = in_writer_folder(folder.parent_path(), forged);
  placement.in_other_words = true;
  return placement;
}

// Kaggle30 comes before the plain layout, whose folder names it shares.
constexpr std::array layouts = {place_kaggle30,     place_plain,
                                place_bhsig260,     place_cedar,
                                place_gpds,         place_svc2004,
                                place_sign_data,    place_sigcomp_training,
                                place_sigcomp_test, place_plain_in_other_words};

}  // namespace

std::optional<FilePlace> place_file(const path& file) {
  for (const auto place : layouts) {
    if (auto placement = place(file)) return placement;
  }
  return std::nullopt;
}

FileKind kind_by_name(const path& name) {
  const std::string extension = lower_case(name.extension());
  if (is_among(extension, {".txt", ".csv", ".tsv", ".hwr"})) return FileKind::text;
  if (is_among(extension, {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif"})) {
    return FileKind::image;
  }
  return FileKind::unknown;
}

bool is_clutter(const path& name, bool is_folder, ListingRules rules) {
  const std::string whole = lower_case(name);
  if (whole.starts_with('.')) return true;
  if (rules == ListingRules::first) {
    return is_among(lower_case(name.stem()),
                    {"__macosx", "@eadir", "icon\r", "readme", "license", "licence"}) ||
           is_among(lower_case(name.extension()), {".db", ".ini", ".md", ".json", ".xml", ".xmp",
                                                   ".aae", ".genuine", ".forgery"});
  }
  // Any other folder may be a writer's, such as "Ann Lee.MD".
  if (is_folder) {
    return is_among(
        whole, {"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"});
  }
  std::string letters = lower_case(name.stem());
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  // "Read, Megan.png" is a signature.
  const bool is_read_me = letters == "readme" ||
                          (letters.starts_with("readme") && kind_by_name(name) != FileKind::image);
  return is_read_me || whole.starts_with("~$") || whole.ends_with('~') ||
         whole.starts_with("thumbs.db") || whole.ends_with(":zone.identifier") ||
         is_among(lower_case(name.stem()), {"icon\r", "license", "licence", "copying"}) ||
         is_among(lower_case(name.extension()), {".db", ".ini", ".md", ".json", ".xml", ".xmp",
                                                 ".aae", ".lnk", ".url", ".genuine", ".forgery"});
}

}  // namespace paraph
