#include "models/data/files.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace paraph {

std::string read_first_bytes(const std::filesystem::path& path, int64_t count) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) throw InputError(error.message());
  if (is_directory(status)) throw InputError("is a folder; give a file");
  if (!is_regular_file(status)) throw InputError("is a pipe or a device; give a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(std::generic_category().message(errno));
  std::string bytes(std::min<uintmax_t>(count, file_size(path, error)), '\0');
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

}  // namespace paraph
