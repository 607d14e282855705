#include "models/data/text_table.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "models/data/files.h"
#include "models/data/text.h"

namespace paraph {
namespace {

constexpr size_t max_row_bytes = 1'000'000;
constexpr size_t max_columns = 16'384;  // As a spreadsheet has.
constexpr size_t max_rows_above = 50;
constexpr double max_magnitude = 1e30;  // Fits a float, and its square a double.

bool is_control(char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == 127; }

// Fit for a message of one line.
std::string shown(const std::string& cell) {
  size_t length = std::min<size_t>(cell.size(), 40);
  while (length > 0 && (cell[length] & 0xc0) == 0x80) --length;  // Not within a UTF-8 character.
  std::string start = cell.substr(0, length);
  std::replace_if(start.begin(), start.end(), is_control, '?');
  return fmt::format("'{}{}'", start, length < cell.size() ? "..." : "");
}

std::string trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(" \t") + 1 - first));
}

bool is_named(const std::string& cell, TextTable::Names names) {
  return is_among(lower_case(trimmed(cell.substr(0, cell.find_first_of("([")))), names);
}

// As 1,234 could, but not 0,234 or 1,23.
bool could_group_thousands(std::string_view number, size_t mark) {
  const size_t first = number.find_first_not_of("+-");
  return mark > first && mark <= first + 3 && number[first] != '0' && number.size() == mark + 4 &&
         is_digits(number.substr(mark + 1));
}

// One row through libcsv, which knows the rules of quoting.
struct RowParser {
  csv_parser parser{};
  TextTable::Cells cells;
  bool complete = false;

  explicit RowParser(char separator) {
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
  }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  ~RowParser() { csv_free(&parser); }

  void feed(std::string_view text) {
    const auto on_cell = [](void* data, size_t size, void* self) {
      static_cast<RowParser*>(self)->cells.push_back(trimmed({static_cast<char*>(data), size}));
    };
    const auto on_row = [](int, void* self) { static_cast<RowParser*>(self)->complete = true; };
    csv_parse(&parser, text.data(), text.size(), on_cell, on_row, this);
  }
};

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  constexpr std::string_view typographic_minus = "\u2212";
  std::string plain(text.substr(text.starts_with('+') ? 1 : 0));
  if (plain.starts_with(typographic_minus)) plain.replace(0, typographic_minus.size(), 1, '-');
  std::replace(plain.begin(), plain.end(), ',', '.');
  double value = 0;
  const char* const end = plain.data() + plain.size();
  const auto [stop, error] = std::from_chars(plain.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value + 0.0;  // Turns -0 into 0, so that equal numbers hash alike.
}

TextTable::TextTable(std::filesystem::path path, int64_t max_bytes) : path_(std::move(path)) {
  std::error_code error;
  const bool too_large = file_size(path_, error) > static_cast<uintmax_t>(max_bytes) && !error;
  // The start of a large file tells whether it is text at all, which is the more useful message.
  text_ = naming_file(path_, [&] { return read_first_bytes(path_, too_large ? 4096 : max_bytes); });
  if (text_.starts_with("\xff\xfe") || text_.starts_with("\xfe\xff")) {
    text_ = to_utf8(text_, "UTF-16");
  }
  if (text_.find('\0') != std::string::npos) {
    refuse_file("is not plain text; unpack an archive, or save a spreadsheet as CSV in UTF-8");
  }
  if (too_large) refuse_file(fmt::format("is over the limit of {} MB", max_bytes / 1'000'000));
  if (text_.starts_with("\xef\xbb\xbf")) text_.erase(0, 3);
  if (text_.find_first_not_of(" \t\r\n") == std::string::npos) refuse_file("is empty");
}

std::string_view TextTable::take_line() {
  const auto start = text_.begin() + static_cast<ptrdiff_t>(position_);
  const auto end = std::find_if(start, text_.end(), [](char c) { return c == '\n' || c == '\r'; });
  position_ = end - text_.begin();
  position_ += text_.compare(position_, 2, "\r\n") == 0 ? 2 : 1;
  ++lines_taken_;
  return {start, end};
}

// Cuts the next row that is not blank into cells, and drops the empty ones at its end.
TextTable::Cut TextTable::cut_row() {
  do {
    if (position_ >= text_.size() || (searching_ && position_ > max_row_bytes)) return Cut::end;
    const size_t start = position_;
    row_line_ = lines_taken_ + 1;
    if (searching_ && text_[position_] == '#') ++position_;  // NumPy's headers are comments.
    RowParser row(separator_);
    while (!row.complete) {
      if (position_ >= text_.size()) return Cut::open_quote;
      const std::string_view line = take_line();
      if (position_ - start > max_row_bytes) return Cut::too_long;
      row.feed(line);
      row.feed("\n");
    }
    cells_ = std::move(row.cells);
    if (separator_ == ' ') std::erase(cells_, "");
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  } while (cells_.empty());
  return Cut::row;
}

bool TextTable::find_row(const std::function<bool(const Cells&)>& fits) {
  searching_ = true;
  for (const char separator : {';', '\t', ',', ' '}) {
    separator_ = separator;
    position_ = 0;
    lines_taken_ = 0;
    rows_above_.clear();
    while (rows_above_.size() <= max_rows_above && cut_row() == Cut::row) {
      if (fits(cells_)) {
        if (cells_.size() > max_columns) {
          refuse(fmt::format("is over the limit of {} columns", max_columns));
        }
        header_ = cells_;
        for (std::string& name : header_) name = lower_case(name);
        searching_ = false;
        return true;
      }
      rows_above_.push_back(cells_);
    }
  }
  return false;
}

bool TextTable::find_header(std::initializer_list<Names> columns) {
  return find_row([&](const Cells& cells) {
    return std::all_of(columns.begin(), columns.end(), [&](Names names) {
      return std::any_of(cells.begin(), cells.end(),
                         [&](const std::string& cell) { return is_named(cell, names); });
    });
  });
}

bool TextTable::next_row() {
  const Cut cut = cut_row();
  if (cut == Cut::open_quote) refuse("a quote opens here and never closes");
  if (cut == Cut::too_long) refuse("the row is over the limit of 1 MB");
  if (cut == Cut::end) {
    if (mark_.symbol == 0 || mark_.is_decimal) return false;
    refuse_line(
        mark_.line,
        fmt::format(
            "{} may have decimals or thousands, and no other number settles it; save with commas "
            "between cells, decimal points, and no thousands separators",
            shown(mark_.number)));
  }
  // Between spaces, a missing cell would shift the others unseen.
  if (cells_.size() > header_.size() || (separator_ == ' ' && cells_.size() < header_.size())) {
    refuse(fmt::format("has {} cells where the table has {} columns{}", cells_.size(),
                       header_.size(),
                       separator_ == ',' ? "; put quotes around a cell that holds a comma" : ""));
  }
  return true;
}

std::optional<int> TextTable::column(Names names) const {
  std::optional<int> found;
  for (int index = 0; index < std::ssize(header_); ++index) {
    if (!is_named(header_[index], names)) continue;
    if (found) {
      refuse(fmt::format("columns {} and {} both give the {}; remove or rename one", *found + 1,
                         index + 1, *names.begin()));
    }
    found = index;
  }
  return found;
}

const std::string& TextTable::cell(int column) const {
  static const std::string empty;
  return column < std::ssize(cells_) ? cells_[column] : empty;
}

const std::string& TextTable::text(int column) const {
  const std::string& text = cell(column);
  if (text.empty()) refuse_cell(column, "is empty");
  if (std::any_of(text.begin(), text.end(), is_control)) {
    refuse_cell(column, "holds a line break or another control character");
  }
  return text;
}

double TextTable::number(int column) {
  const std::optional<double> value = parse_number(text(column));
  if (!value) refuse_cell(column, "is not a plain, finite number, such as -1234.5");
  if (std::abs(*value) > max_magnitude) refuse_cell(column, "is over the limit of 1e30");
  check_decimal_mark(column);
  return *value;
}

// A file has one decimal mark. Points group thousands only where semicolons separate cells.
void TextTable::check_decimal_mark(int column) {
  const std::string& number = cells_[column];
  const size_t at = number.find_first_of(".,");
  if (at == std::string::npos) return;
  if (mark_.symbol == 0) mark_ = {number[at], row_line_, number};
  if (number[at] != mark_.symbol) {
    refuse_cell(column, fmt::format("and {} on line {} mix points and commas; use one decimal "
                                    "mark and no thousands separators",
                                    shown(mark_.number), mark_.line));
  }
  mark_.is_decimal |=
      (mark_.symbol == '.' && separator_ != ';') || !could_group_thousands(number, at);
}

void TextTable::refuse_line(int line, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", path_.string(), line, cause));
}

void TextTable::refuse_cell(int column, std::string_view cause) const {
  const std::string& text = cell(column);
  refuse(
      fmt::format("{}column {} {}", text.empty() ? "" : shown(text) + " in ", column + 1, cause));
}

void TextTable::refuse_file(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", path_.string(), cause));
}

}  // namespace paraph
