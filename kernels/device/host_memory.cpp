#include "kernels/device/host_memory.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>

namespace paraph {
namespace {

// The number after `label` in one of the kernel's files; with no label, its first word.
std::optional<size_t> number_in(const char* path, const std::string& label = "") {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) continue;
  size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

size_t bytes_in(const char* path, const std::string& label, size_t if_absent = 0) {
  const std::optional<size_t> kilobytes = number_in(path, label);
  return kilobytes ? *kilobytes << 10 : if_absent;
}

size_t left_of(size_t limit, size_t used) { return limit - std::min(limit, used); }

}  // namespace

size_t available_host_bytes() {
  const size_t machine =
      bytes_in("/proc/meminfo", "MemAvailable:", SIZE_MAX) + bytes_in("/proc/meminfo", "SwapFree:");
  const size_t container = number_in("/sys/fs/cgroup/memory.max").value_or(SIZE_MAX);
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  return std::min({machine, left_of(container, bytes_in("/proc/self/status", "RssAnon:")),
                   left_of(addresses.rlim_cur, bytes_in("/proc/self/status", "VmSize:"))});
}

bool fits_in_host_memory(size_t bytes) {
  constexpr size_t small = size_t{64} << 20;
  return bytes < small || bytes <= available_host_bytes();
}

}  // namespace paraph
