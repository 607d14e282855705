#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace paraph {

// Told how far long work has come, by one thread at a time. May be empty.
using Progress = std::function<void(std::string_view task, int64_t done, int64_t total)>;

}  // namespace paraph
