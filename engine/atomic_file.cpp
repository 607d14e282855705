#include "engine/atomic_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

#include "kernels/errors.h"

namespace paraph {

void write_atomically(const std::filesystem::path& path,
                      const std::vector<std::string_view>& parts) {
  // Renaming over a folder fails, and over a device or a pipe would replace it.
  if (exists(path) && !is_regular_file(path)) {
    throw InputError(path.string() + ": cannot be written: not a regular file");
  }
  const std::filesystem::path partial = path.string() + ".partial";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(partial.c_str(), "wb"),
                                                             std::fclose);
  if (!file) throw InputError(path.string() + ": cannot be written: " + std::strerror(errno));
  bool written = true;
  for (const std::string_view part : parts) {
    written = written && std::fwrite(part.data(), 1, part.size(), file.get()) == part.size();
  }
  if (written && std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
      std::rename(partial.c_str(), path.c_str()) == 0) {
    return;
  }
  const int cause = errno;
  std::remove(partial.c_str());
  throw std::system_error(cause, std::generic_category(), path.string() + ": not written");
}

}  // namespace paraph
