#pragma once

// Tables with a row for each signature: manifests, which name its file, and feature tables.

#include <filesystem>
#include <string>
#include <vector>

#include "models/data/layouts.h"

namespace paraph {

constexpr int max_table_rows = 1'000'000;

struct TableRow {
  std::filesystem::path path;  // The file that a manifest names, or else "TABLE:LINE".
  std::string writer;
  bool forged = false;
  std::vector<float> features;
  std::string fault;  // With file and line, if the manifest's file is not there.
};

struct SignatureTable {
  std::vector<TableRow> rows;  // At least one.
  // None for a manifest. In natural order, so that the order of the columns does not matter.
  std::vector<std::string> feature_names;
  std::vector<std::string> skipped_columns;
};

// Whether it is text with the columns `writer` and `label`.
bool is_signature_table(const std::filesystem::path& path);

// A table with a `path` column is a manifest, unless features are all that the caller can use.
SignatureTable read_signature_table(const std::filesystem::path& path, bool wants_features,
                                    ListingRules rules = ListingRules::current);

// From a table of one row, which needs no writer or label.
std::vector<float> read_feature_row(const std::filesystem::path& path, int width,
                                    const std::vector<std::string>& model_names);

// Refuses a table whose features are not the model's. Older models name none, and take any.
void expect_features(const std::filesystem::path& table, const std::vector<std::string>& names,
                     const std::vector<std::string>& model_names);

}  // namespace paraph
