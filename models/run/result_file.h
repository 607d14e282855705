#pragma once

#include <fmt/core.h>

#include <fstream>

#include "engine/atomic_file.h"
#include "kernels/errors.h"

namespace paraph {

inline bool opens_with(const std::filesystem::path& path, std::string_view opening, int after = 0) {
  std::string found(opening.size(), '\0');
  std::ifstream(path, std::ios::binary).seekg(after).read(found.data(), std::ssize(found));
  return found == opening;
}

// A file is replaced only if it opens as the new one will: manifests, traces and feature tables are
// CSV too, and a slip must not cost one. `after` skips the bytes of a header that varies.
inline void expect_replaceable(const std::filesystem::path& path, std::string_view opening,
                               int after = 0) {
  if (is_regular_file(path) && file_size(path) > 0 && !opens_with(path, opening, after)) {
    throw InputError(fmt::format("{}: holds something else, and is not replaced", path.string()));
  }
}

// Writes `opening` and then `rest`.
inline void write_result(const std::filesystem::path& path, std::string_view opening,
                         std::vector<std::string_view> rest) {
  expect_replaceable(path, opening);
  rest.insert(rest.begin(), opening);
  write_atomically(path, rest);
}

}  // namespace paraph
