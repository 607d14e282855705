// What an audit keeps of one file: a few hundred bytes, however large it is.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "models/data/fingerprint.h"

namespace paraph {

// Says nothing of a signature's shape, and so should not tell genuine from forged.
struct TrivialFeature {
  std::string_view name;
  double value;
};

struct Oddity {
  std::string_view key;
  std::string_view description;  // follows a number of files
};

struct Inspection {
  std::string error;  // Why training would refuse it. If so, nothing else is set.
  uint64_t hash = 0;
  Fingerprint fingerprint{};
  std::string file_type;  // A key to compare, and no name.
  std::vector<TrivialFeature> features;
  std::vector<Oddity> oddities;
};

// Of a scan or a pen trace.
Inspection inspect_file(const std::filesystem::path& path);

}  // namespace paraph
