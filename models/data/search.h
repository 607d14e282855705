// The walk through folders and tables that finds signatures, by their names alone.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "models/data/preprocess.h"
#include "models/data/tables.h"
#include "models/data/text.h"

namespace paraph {

struct FoundCorpus {
  std::filesystem::path source;  // Its folder or its table.
  std::string name;
  std::map<std::string, std::vector<TableRow>, NaturalOrder> writers;
};

struct Findings {
  std::vector<FoundCorpus> corpora;
  std::vector<std::string> feature_names;                // None, unless there were feature tables.
  std::map<std::filesystem::path, std::string> missing;  // Files of manifests, with the fault.

  // What was passed over.
  std::vector<std::string> clutter;
  std::vector<std::string> misfits;
  std::vector<std::string> other_kind;
  std::vector<std::string> revisited;
  std::vector<std::string> empty_folders;
  std::vector<std::string> skipped_columns;
};

// For the kind that `wanted` takes. With none, for every kind, and then a missing file is no error.
// A root that holds no such signature is an InputError.
Findings search_for_signatures(const std::vector<std::filesystem::path>& roots,
                               std::optional<Preprocessing> wanted, int width, ListingRules rules);

// By its name: a scan where `wanted` takes traces, or the reverse. No file is a feature table's
// row.
bool is_other_kind(const std::filesystem::path& file, Preprocessing wanted);

// For messages.
inline std::string_view name_of_wanted(std::optional<Preprocessing> wanted) {
  return wanted ? input_name(*wanted) : "signatures";
}

}  // namespace paraph
