// A pen trace as quantities over time. docs/traces.md lists them.
#pragma once

#include <span>
#include <vector>

#include "models/data/pen_path.h"

namespace paraph {

constexpr int time_function_count = 16;

// [points][time_function_count], each of a size near one.
std::vector<float> time_functions(PenPath path);

// A trace too short to judge is an InputError that gives the cause alone.
std::vector<float> time_functions(const PenTrace& trace, int steps);

// The path that gave these functions, but for its units.
PenPath path_behind(std::span<const float> functions);

}  // namespace paraph
