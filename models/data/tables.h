#pragma once

// Tables with a row for each signature: manifests, which name its file, and feature tables.

#include <filesystem>
#include <string>
#include <vector>

namespace paraph {

struct TableRow {
  std::filesystem::path path;  // The file that a manifest names, or else "TABLE:LINE".
  std::string writer;
  bool forged = false;
  std::vector<float> features;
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
SignatureTable read_signature_table(const std::filesystem::path& path, bool wants_features);

// From a table of one row, which needs no writer or label.
std::vector<float> read_feature_row(const std::filesystem::path& path, int width);

}  // namespace paraph
