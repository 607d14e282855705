#include "models/data/tables.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "kernels/errors.h"
#include "models/data/text.h"
#include "models/data/text_table.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;

const TextTable::Names writer_names = {"writer"};
const TextTable::Names label_names = {"label"};
const TextTable::Names path_names = {"path", "file", "filename"};

// Columns that may hold numbers and are no features. An index from pandas has no name.
bool is_identifier(const std::string& name) {
  return is_among(name, {"", "id", "index", "sample", "name"}) || is_among(name, path_names);
}

// The same for every letter case, and for both encodings of an accent.
std::string folded(const std::string& name) {
  const std::string text = to_utf8(name);
  utf8proc_uint8_t* bytes = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD));
  if (length < 0) throw std::runtime_error(utf8proc_errmsg(length));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  return {bytes, bytes + length};
}

// From the header to the first signature, past a row of units.
void to_first_row(TextTable& table, bool has_features) {
  const std::optional<int> label = table.column(label_names);
  const auto holds_units = [&] {
    return has_features && (!label || is_among(table.cell(*label), {"", "-"})) &&
           std::none_of(table.cells().begin(), table.cells().end(), is_number);
  };
  if (!table.next_row() || (holds_units() && !table.next_row())) {
    table.refuse_file("has a header and no rows of signatures");
  }
}

bool read_label(const TextTable& table, int column) {
  const std::string label = lower_case(table.text(column));
  if (is_among(label, {"genuine", "g", "real", "original"})) return false;
  if (is_among(label, {"forged", "f", "forgery", "fake", "skilled"})) return true;
  table.refuse_cell(column, is_among(label, {"0", "1", "true", "false"})
                                ? "could mean either label; write genuine or forged"
                                : "is no label; write genuine or forged");
}

std::string place_of(const TextTable& table) {
  return fmt::format("{}:{}", table.path().string(), table.line());
}

void read_path(const TextTable& table, int column, TableRow& row) {
  std::string name = table.text(column);
  std::replace(name.begin(), name.end(), '\\', '/');
  row.path = table.path().parent_path() / name;
  std::error_code error;
  if (fs::is_regular_file(row.path, error)) return;
  row.fault = fmt::format("{}: {} is no file; {}", place_of(table), row.path.string(),
                          to_utf8(name) == name ? "paths start from the manifest's folder"
                                                : "save the manifest as UTF-8");
}

// A column is a feature if its cells are numbers, and is skipped if none of them is.
class FeatureColumns {
 public:
  // With the header as the current row.
  explicit FeatureColumns(const TextTable& table) {
    const std::optional<int> writer = table.column(writer_names);
    const std::optional<int> label = table.column(label_names);
    for (int column = 0; column < std::ssize(table.header()); ++column) {
      const std::string& name = table.header()[column];
      if (column == writer || column == label) continue;
      if (is_identifier(name)) {
        if (!name.empty()) skipped.push_back(name);
      } else if (!columns_.try_emplace(lower_case(table.text(column)), column).second) {
        table.refuse_cell(column, "is the name of an earlier column too");
      } else {
        names_of_columns_[column] = to_utf8(lower_case(table.text(column)));
      }
    }
  }

  std::vector<float> read(TextTable& table) {
    const bool is_first = first_line_ == 0;
    if (is_first) first_line_ = table.line();
    std::vector<float> features;
    // In the order of the names' own bytes, which stored models rely on.
    for (const auto& [bytes, column] : columns_) {
      const std::string& name = names_of_columns_[column];
      if (is_first) (is_number(table.cell(column)) ? names : skipped).push_back(name);
      if (features.size() < names.size() && names[features.size()] == name) {
        features.push_back(static_cast<float>(table.number(column)));
      } else if (is_number(table.cell(column))) {
        table.refuse_line(
            first_line_, fmt::format("column {} is not a plain, finite number, as it is on line {}",
                                     column + 1, table.line()));
      }
    }
    return features;
  }

  std::vector<std::string> names;
  std::vector<std::string> skipped;

 private:
  std::map<std::string, int, NaturalOrder> columns_;
  std::map<int, std::string> names_of_columns_;
  int first_line_ = 0;
};

}  // namespace

bool is_signature_table(const fs::path& path) {
  try {
    return TextTable(path).find_header({writer_names, label_names});
  } catch (const InputError&) {
    return false;
  }
}

SignatureTable read_signature_table(const fs::path& path, bool wants_features, ListingRules rules) {
  TextTable table(path);
  if (!table.find_header({writer_names, label_names})) {
    table.refuse_file(
        "is a file with no columns writer and label; give a folder of signatures, a manifest "
        "(path,writer,label) or a feature table");
  }
  const int writer = table.column(writer_names).value_or(0);
  const int label = table.column(label_names).value_or(0);
  const int file = wants_features ? -1 : table.column(path_names).value_or(-1);
  std::optional<FeatureColumns> columns;
  if (file < 0) columns.emplace(table);

  SignatureTable result;
  std::map<std::string, std::string> first_spelling;
  to_first_row(table, columns.has_value());
  do {
    if (std::ssize(result.rows) == max_table_rows) {
      table.refuse_file(fmt::format("is over the limit of {} rows", max_table_rows));
    }
    const std::string& name = table.text(writer);
    TableRow& row = result.rows.emplace_back();
    const std::string key = rules == ListingRules::first ? lower_case(name) : folded(name);
    row.writer = first_spelling.try_emplace(key, name).first->second;
    row.forged = read_label(table, label);
    if (columns) {
      row.path = place_of(table);
      row.features = columns->read(table);
    } else {
      read_path(table, file, row);
    }
  } while (table.next_row());
  if (columns) {
    if (columns->names.empty()) {
      table.refuse_file(wants_features
                            ? "has no columns of numbers, and the model takes a feature table"
                            : "has neither a path column nor columns of numbers");
    }
    result.feature_names = std::move(columns->names);
    result.skipped_columns = std::move(columns->skipped);
  }
  return result;
}

std::vector<float> read_feature_row(const fs::path& path, int width,
                                    const std::vector<std::string>& model_names) {
  TextTable table(path);
  const auto names_features = [width](const TextTable::Cells& cells) {
    const auto is_name = [](const std::string& cell) { return !cell.empty() && !is_number(cell); };
    return std::count_if(cells.begin(), cells.end(), is_name) >= width;
  };
  if (!table.find_header({writer_names, label_names}) && !table.find_row(names_features)) {
    table.refuse_file(fmt::format("has no header that names the model's {} features", width));
  }
  FeatureColumns columns(table);
  to_first_row(table, true);
  std::vector<float> features = columns.read(table);
  if (std::ssize(features) != width) {
    const std::string hint =
        columns.skipped.empty()
            ? ""
            : fmt::format("; '{}' is not a plain, finite number or not a feature",
                          columns.skipped.back());
    table.refuse(
        fmt::format("has {} features, and the model takes {}{}", features.size(), width, hint));
  }
  expect_features(path, columns.names, model_names);
  if (table.next_row()) table.refuse("is a second row; give each signature a file of its own");
  return features;
}

void expect_features(const fs::path& table, const std::vector<std::string>& names,
                     const std::vector<std::string>& model_names) {
  const auto first_outside = [](const auto& list, const auto& other) {
    const std::set<std::string> known(other.begin(), other.end());
    return std::find_if_not(list.begin(), list.end(),
                            [&](const std::string& name) { return known.contains(name); });
  };
  const auto missing = first_outside(model_names, names);
  if (missing == model_names.end()) return;
  const auto extra = first_outside(names, model_names);
  throw InputError(fmt::format(
      "{}: lacks the model's feature '{}'{}; name the columns as in its training table",
      table.string(), *missing, extra == names.end() ? "" : ", and has '" + *extra + "'"));
}

}  // namespace paraph
