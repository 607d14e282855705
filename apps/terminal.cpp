#include "apps/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <utility>

#include "models/data/text.h"

namespace paraph {
namespace {

using Clock = std::chrono::steady_clock;

size_t progress_columns = 0;  // of the line that a terminal shows now

// A failure is ignored: the work must outlive a closed terminal.
void put(const std::string& text) { std::fputs(text.c_str(), stderr); }

// With spaces, so that no terminal, and no user of NO_COLOR, ever meets an escape sequence.
void clear_progress() {
  if (progress_columns == 0) return;
  put("\r" + std::string(std::exchange(progress_columns, 0), ' ') + "\r");
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Beyond ASCII: the second set of controls, and the marks that reorder or break a line.
bool steers_terminal(uint32_t code) {
  return (code >= 0x80 && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string spelling_out_controls(std::string_view bytes, bool of_ascii_too) {
  const std::string text = to_utf8(bytes);
  std::string shown;
  for (size_t at = 0, length = 0; at < text.size(); at += length) {
    // UTF-8 gives a character's length in its leading ones, and six bits in each further byte.
    const auto first = static_cast<unsigned char>(text[at]);
    const int ones = std::countl_one(first);
    length = std::max(ones, 1);
    uint32_t code = first & 0x7f >> ones;
    for (size_t next = 1; next < length; ++next) code = code << 6 | (text[at + next] & 0x3f);
    if (of_ascii_too && (code < 0x20 || code == 0x7f)) {
      shown += fmt::format("\\x{:02x}", code);
    } else if (steers_terminal(code)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown.append(text, at, length);
    }
  }
  return shown;
}

class ProgressDisplay {
 public:
  void operator()(std::string_view task, int64_t done, int64_t total) {
    if (task != task_) {
      task_ = task;
      first_done_ = done;
      started_ = shown_ = Clock::now();
    }
    if (done >= total) {
      task_.clear();
      return clear_progress();
    }
    const double elapsed = seconds_since(started_);
    if (elapsed < 1 || done == first_done_ || seconds_since(shown_) < (is_terminal_ ? 0.2 : 15)) {
      return;
    }
    shown_ = Clock::now();
    const double left = elapsed * (total - done) / (done - first_done_);
    clear_progress();
    const std::string line =
        fmt::format("{}: {}%, {} left", task, 100 * done / total, clock_text(left));
    put(is_terminal_ ? line : line + "\n");
    // Two more for the ^C that a terminal echoes.
    progress_columns = is_terminal_ ? line.size() + 2 : 0;
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  std::string task_;
  int64_t first_done_ = 0;  // above zero when resuming
  Clock::time_point started_;
  Clock::time_point shown_;
};

}  // namespace

std::string printable(std::string_view text) { return spelling_out_controls(text, true); }

void print_json_text(std::string_view text) {
  // JSON has no other controls left than the breaks between its lines.
  fmt::print("{}\n", spelling_out_controls(text, false));
}

void print_note(std::string_view text) {
  clear_progress();
  put(printable(text) + "\n");
}

void print_error(std::string_view text) { print_note(fmt::format("paraph: {}", text)); }

Progress progress_display() { return ProgressDisplay(); }

std::string clock_text(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace paraph
