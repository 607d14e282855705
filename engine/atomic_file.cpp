#include "engine/atomic_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

#include "kernels/errors.h"

namespace paraph {
namespace {

[[noreturn]] void fail_to_write(const std::filesystem::path& path) {
  const int cause = errno;
  std::remove(partial_path(path).c_str());
  throw std::system_error(cause, std::generic_category(), path.string() + ": not written");
}

}  // namespace

std::filesystem::path partial_path(const std::filesystem::path& path) {
  return path.string() + ".partial";
}

void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_to_write(to);
  // Some file systems cannot sync a folder, and the rename stands either way.
  const int folder = open(absolute(to).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

void write_atomically(const std::filesystem::path& path,
                      const std::vector<std::string_view>& parts) {
  stream_atomically(path, [&](const Append& append) {
    for (const std::string_view part : parts) append(part);
  });
}

void stream_atomically(const std::filesystem::path& path,
                       const std::function<void(const Append&)>& produce) {
  // Renaming over a folder fails, and over a device or a pipe would replace it.
  if (exists(path) && !is_regular_file(path)) {
    throw InputError(path.string() + ": cannot be written: not a regular file");
  }
  const std::filesystem::path partial = partial_path(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(partial.c_str(), "wb"),
                                                             std::fclose);
  if (!file && (errno == ENOSPC || errno == EDQUOT)) fail_to_write(path);
  if (!file) throw InputError(path.string() + ": cannot be written: " + std::strerror(errno));
  try {
    produce([&](std::string_view part) {
      if (std::fwrite(part.data(), 1, part.size(), file.get()) != part.size()) fail_to_write(path);
    });
  } catch (...) {
    std::remove(partial.c_str());
    throw;
  }
  if (std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) fail_to_write(path);
  rename_durably(partial, path);
}

}  // namespace paraph
