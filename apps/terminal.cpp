#include "apps/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <utility>

namespace paraph {
namespace {

using Clock = std::chrono::steady_clock;

bool shows_progress = false;

void clear_progress() {
  if (std::exchange(shows_progress, false)) std::fputs("\r\033[K", stderr);
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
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
    fmt::print(stderr, "{}: {}%, {} left{}", task, 100 * done / total, clock_text(left),
               is_terminal_ ? "" : "\n");
    shows_progress = is_terminal_;
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  std::string task_;
  int64_t first_done_ = 0;  // above zero when resuming
  Clock::time_point started_;
  Clock::time_point shown_;
};

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += static_cast<char>(byte);
    }
  }
  return shown;
}

void print_note(std::string_view text) {
  clear_progress();
  std::fputs((printable(text) + "\n").c_str(), stderr);
}

void print_error(std::string_view text) { print_note(fmt::format("paraph: {}", text)); }

Progress progress_display() { return ProgressDisplay(); }

std::string clock_text(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace paraph
