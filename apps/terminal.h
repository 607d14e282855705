// Standard error: notes, errors and progress. Results go to standard output.
#pragma once

#include <string>
#include <string_view>

#include "models/data/progress.h"

namespace paraph {

// With control characters and bytes that are not UTF-8 spelled out, so that a file's name cannot
// command the terminal.
std::string printable(std::string_view text);

// To standard output, with the same care.
void print_json_text(std::string_view text);

void print_note(std::string_view text);
void print_error(std::string_view text);

// Shows the share done and the time left, once a task has lasted a second: on one line at a
// terminal, and a line now and then elsewhere.
Progress progress_display();

// "1:05"
std::string clock_text(double seconds);

}  // namespace paraph
