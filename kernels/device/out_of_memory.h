#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace paraph {

// The message says where and how much. Only the caller knows what could be made smaller.
class OutOfMemory : public std::runtime_error {
 public:
  OutOfMemory(const std::string& place, const std::string& need)
      : runtime_error(fmt::format("out of memory on {}: {}", place, need)) {}

  OutOfMemory(const std::string& place, size_t needed, size_t free)
      : OutOfMemory(place, fmt::format("{} MB needed, {} MB free", (needed + 999'999) / 1'000'000,
                                       free / 1'000'000)) {}
};

}  // namespace paraph
