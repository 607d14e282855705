#include "apps/out_of_memory.h"

#include <cstdlib>

#include "kernels/device/host_memory.h"

namespace paraph {
namespace {

struct FailedAllocation : std::bad_alloc {
  explicit FailedAllocation(size_t bytes) : bytes(bytes) {}

  size_t bytes;
};

}  // namespace

OutOfMemory out_of_host_memory(const std::bad_alloc& error) {
  const auto* failed = dynamic_cast<const FailedAllocation*>(&error);
  if (failed == nullptr) return {"the CPU", "a library's allocation failed"};
  return {"the CPU", failed->bytes, available_host_bytes()};
}

std::string with_advice(const OutOfMemory& error, const CLI::App& command) {
  const std::string message = error.what();
  const bool on_cpu = message.find("on the CPU") != std::string::npos;
  const std::string otherwise = on_cpu ? "give it less data" : "use --device cpu";
  for (const char* flag : {"--batch", "--images"}) {
    if (command.get_option_no_throw(flag) == nullptr) continue;
    return fmt::format("{}; lower {}, or {}", message, flag, otherwise);
  }
  // Each thread holds a decoded file of its own.
  return fmt::format("{}; {}{}", message, on_cpu ? "lower --threads, or " : "", otherwise);
}

}  // namespace paraph

// The standard ones, but they refuse what could not be filled, and the exception keeps the size.
// The sanitizer brings its own.
#ifndef __SANITIZE_ADDRESS__
void* operator new(size_t bytes) {
  void* memory = paraph::fits_in_host_memory(bytes) ? std::malloc(bytes > 0 ? bytes : 1) : nullptr;
  if (memory == nullptr) throw paraph::FailedAllocation(bytes);
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }

[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}
#endif
