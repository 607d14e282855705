#include "tools/emulator/shared_memory.h"

#include <fmt/core.h>

#include <optional>

#include "tools/emulator/fault.h"
#include "tools/emulator/guarded_memory.h"

namespace paraph::emulator {
namespace {

// The driver keeps the first kilobyte of the window for itself.
constexpr uint32_t first_address = 1024;

std::optional<GuardedMemory> memory;

}  // namespace

void allocate_shared_memory(size_t bytes) {
  if (!memory || memory->size() != bytes) memory.emplace(bytes, 1024);
  memory->find_stray_write();  // An abandoned launch may have left one.
}

void poison_shared_memory() { poison(memory->data(), memory->size()); }

void check_shared_memory_margins() {
  if (const std::byte* stray = memory->find_stray_write()) {
    fault(cudaErrorIllegalAddress,
          fmt::format("out-of-bounds write to shared memory, at byte {} of {}, found at the exit",
                      stray - memory->data(), memory->size()));
  }
}

std::byte* shared_memory_base() { return memory->data(); }

size_t shared_memory_bytes() { return memory->size(); }

bool is_near_shared_memory(const void* address) { return memory->is_within_fences(address); }

void check_shared(const void* address, size_t bytes, size_t alignment, const char* instruction) {
  const ptrdiff_t offset = static_cast<const std::byte*>(address) - memory->data();
  if (!memory->contains(address, bytes)) {
    fault(cudaErrorIllegalAddress,
          fmt::format("out-of-bounds access to shared memory by {}, at byte {} of {}", instruction,
                      offset, memory->size()));
  }
  if ((offset & (alignment - 1)) != 0) {
    fault(cudaErrorMisalignedAddress,
          fmt::format("misaligned address: {} needs a multiple of {} in shared memory, not {}",
                      instruction, alignment, offset));
  }
}

uint32_t to_shared_address(const void* pointer) {
  return static_cast<const std::byte*>(pointer) - memory->data() + first_address;
}

std::byte* from_shared_address(uint32_t address) {
  return memory->data() - first_address + address;
}

}  // namespace paraph::emulator
