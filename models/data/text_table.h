#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paraph {

constexpr int64_t max_table_bytes = 128'000'000;

// A finite number, with a decimal point or a decimal comma.
std::optional<double> parse_number(std::string_view text);

inline bool is_number(std::string_view text) { return parse_number(text).has_value(); }

// Reads a text file as rows of cells, one row at a time, however a spreadsheet or a person saved
// it. Every error names the file, and the line where there is one.
class TextTable {
 public:
  using Cells = std::vector<std::string>;
  using Names = std::initializer_list<std::string_view>;  // Of one column, the usual one first.

  explicit TextTable(std::filesystem::path path, int64_t max_bytes = max_table_bytes);

  // Looks near the top for a row that `fits` when cut at semicolons, or else tabs, commas or
  // spaces. It becomes the current row, and sets the separator and the length of the rows below.
  bool find_row(const std::function<bool(const Cells&)>& fits);

  // The same for a row that names all these columns.
  bool find_header(std::initializer_list<Names> columns);

  // Moves to the next row that is not blank. False at the end of the file.
  bool next_row();

  // The found row's cells as names: in lower case, and whole.
  const Cells& header() const { return header_; }

  // Names may be followed by a unit, as in "Time (ms)". Two columns that match are an error.
  std::optional<int> column(Names names) const;

  // The rows that find_row passed over.
  const std::vector<Cells>& rows_above() const { return rows_above_; }

  // Of the current row.
  int line() const { return row_line_; }
  const Cells& cells() const { return cells_; }  // Without the empty ones at its end.
  const std::string& cell(int column) const;
  const std::string& text(int column) const;
  double number(int column);

  const std::filesystem::path& path() const { return path_; }
  [[noreturn]] void refuse(std::string_view cause) const { refuse_line(row_line_, cause); }
  [[noreturn]] void refuse_line(int line, std::string_view cause) const;
  [[noreturn]] void refuse_cell(int column, std::string_view cause) const;
  [[noreturn]] void refuse_file(std::string_view cause) const;

 private:
  enum class Cut { row, end, open_quote, too_long };

  std::string_view take_line();
  Cut cut_row();
  void check_decimal_mark(int column);

  std::filesystem::path path_;
  std::string text_;
  char separator_ = ',';
  bool searching_ = false;
  size_t position_ = 0;
  int lines_taken_ = 0;
  int row_line_ = 0;
  Cells cells_;
  Cells header_;
  std::vector<Cells> rows_above_;

  // The first number with a point or a comma, and whether any shows the mark to be a decimal one.
  struct Mark {
    char symbol = 0;
    int line = 0;
    std::string number;
    bool is_decimal = false;
  } mark_;
};

}  // namespace paraph
