#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace paraph {

// Writes `parts` one after another. Whatever happens, even a crash or a full disk, the path holds
// either its old content or all of the new. A path that cannot be opened is an InputError, and a
// full disk a std::system_error.
void write_atomically(const std::filesystem::path& path,
                      const std::vector<std::string_view>& parts);

// The same for content that is made as it is written. If `produce` throws, nothing changes.
using Append = std::function<void(std::string_view)>;
void stream_atomically(const std::filesystem::path& path,
                       const std::function<void(const Append&)>& produce);

// Where they keep the new content until it is whole. Only a crash leaves it behind.
std::filesystem::path partial_path(const std::filesystem::path& path);

// A rename that a power cut cannot undo once a later one has happened.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace paraph
