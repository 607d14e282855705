#include "models/data/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "kernels/errors.h"
#include "models/data/text.h"
#include "models/data/text_table.h"

namespace paraph {
namespace {

const TextTable::Names x_names = {"x", "pos_x", "x_pos", "x_coordinate", "x-coordinate"};
const TextTable::Names y_names = {"y", "pos_y", "y_pos", "y_coordinate", "y-coordinate"};
const TextTable::Names time_names = {"time",       "t",   "timestamp", "time_stamp",
                                     "time stamp", "ms",  "t_ms",      "time_ms",
                                     "time_s",     "t_s", "seconds",   "timestamp_ms"};
const TextTable::Names pressure_names = {"pressure", "p", "force"};
const TextTable::Names contact_names = {"button", "pen_down", "pendown", "down", "contact"};

struct Columns {
  int x = 0;
  int y = 1;
  std::optional<int> time;
  std::optional<int> pressure;
  std::optional<int> contact;  // Zero in the air.
  std::optional<int> button;
};

// From the current row to the end.
TraceFile read_points(TextTable& table, const Columns& columns) {
  TraceFile file{.has_times = columns.time.has_value()};
  PenTrace& trace = file.points;
  do {
    if (std::ssize(trace) == max_trace_points) {
      table.refuse_file(
          fmt::format("is over the limit of {} points; give one signature", max_trace_points));
    }
    PenPoint& point = trace.emplace_back();
    point.x = table.number(columns.x);
    point.y = table.number(columns.y);
    if (columns.time) point.time = table.number(*columns.time);
    if (columns.pressure) point.pressure = table.number(*columns.pressure);
    if (columns.contact && table.number(*columns.contact) == 0) point.pressure = 0;
    if (columns.button) {
      const double button = parse_number(table.cell(*columns.button)).value_or(0);
      file.highest_button = std::max(file.highest_button, button);
    }
  } while (table.next_row());
  return file;
}

TraceFile read_named_columns(TextTable& table) {
  Columns columns{table.column(x_names).value_or(0), table.column(y_names).value_or(1),
                  table.column(time_names), table.column(pressure_names), std::nullopt};
  if (!columns.pressure) columns.pressure = table.column({"z"});
  if (!columns.pressure) columns.contact = table.column(contact_names);
  const auto holds_units = [&] {
    return std::none_of(table.cells().begin(), table.cells().end(), is_number);
  };
  if (!table.next_row() || (holds_units() && !table.next_row()))
    table.refuse_file("has a header and no points");
  return read_points(table, columns);
}

// From the current row on. SVC2004's button lifts no pen: its 0 marks the first point of a stroke,
// which is on the paper, and the gap in time before it tells the same.
TraceFile read_bare_numbers(TextTable& table) {
  const size_t width = table.cells().size();
  std::optional<double> count;
  if (!table.rows_above().empty()) {
    const TextTable::Cells& above = table.rows_above().back();
    if (above.size() == width) {
      table.refuse("the row above is neither numbers nor a header that names x and y");
    }
    if (above.size() == 1) count = parse_number(above[0]);
  }
  Columns columns;
  if (width == 3) {
    columns.pressure = 2;
  } else if (count && (width == 4 || width == 7)) {
    columns.time = 2;
    columns.button = 3;
    if (width == 7) columns.pressure = 6;
  } else {
    table.refuse(
        fmt::format("has {} columns and no header; add one such as x,y,time,pressure", width));
  }
  TraceFile file = read_points(table, columns);
  const PenTrace& trace = file.points;
  if (count && *count != static_cast<double>(trace.size())) {
    table.refuse_file(
        fmt::format("announces {} points and holds {}; copy it again, or correct the count", *count,
                    trace.size()));
  }
  const auto eases = [](const PenPoint& a, const PenPoint& b) { return b.pressure <= a.pressure; };
  if (width == 3 && trace.size() > 2 &&
      std::adjacent_find(trace.begin(), trace.end(), eases) == trace.end()) {
    table.refuse_file(
        "column 3 only rises, so it may be time; add a header: x,y,time or x,y,pressure");
  }
  return file;
}

bool is_point(const TextTable::Cells& cells) {
  return cells.size() >= 3 && std::all_of(cells.begin(), cells.end(), is_number);
}

}  // namespace

PenTrace read_trace(const std::filesystem::path& path) { return read_trace_file(path).points; }

TraceFile read_trace_file(const std::filesystem::path& path) {
  TextTable table(path, max_trace_bytes);
  if (table.find_header({x_names, y_names})) return read_named_columns(table);
  if (table.find_header({{"writer"}, {"label"}})) {
    table.refuse_file("is a feature table or a manifest, and not a pen trace");
  }
  if (table.find_row(is_point)) {
    return read_bare_numbers(table);
  }
  table.refuse_file("is not a pen trace; give a table with a header such as x,y,time,pressure");
}

bool is_trace(const std::filesystem::path& path) {
  try {
    read_trace(path);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool rate_is_assumed(const PenTrace& trace, const std::filesystem::path& path) {
  const auto ticks = [](const PenPoint& a, const PenPoint& b) { return b.time > a.time; };
  return std::adjacent_find(trace.begin(), trace.end(), ticks) == trace.end() &&
         lower_case(path.extension()) != ".hwr";
}

}  // namespace paraph
