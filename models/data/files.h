#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "kernels/errors.h"

namespace paraph {

// Up to `count` bytes of a regular file. Its errors give the cause alone.
std::string read_first_bytes(const std::filesystem::path& path, int64_t count);

// Makes a call whose errors give the cause alone, and puts the file before the cause.
template <class Call>
auto naming_file(const std::filesystem::path& path, Call call) {
  try {
    return call();
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

}  // namespace paraph
