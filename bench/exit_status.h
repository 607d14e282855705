#pragma once

#include <fmt/core.h>

#include "kernels/errors.h"

namespace paraph {

// Runs a benchmark's program, and turns what it throws into a message and `paraph`'s statuses.
inline int exit_status_of(std::string_view name, int (*run)(int, char**), int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 3;
  }
}

}  // namespace paraph
