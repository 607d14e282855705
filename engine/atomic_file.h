#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace paraph {

// Writes `parts` one after another. Whatever happens, even a crash or a full disk, the path holds
// either its old content or all of the new. A path that cannot be opened is an InputError.
void write_atomically(const std::filesystem::path& path,
                      const std::vector<std::string_view>& parts);

}  // namespace paraph
