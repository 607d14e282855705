#pragma once

#include <cstddef>
#include <cstdint>

namespace paraph::emulator {

// The scheduler's side: every block of a launch gets the same memory, freshly poisoned.
void allocate_shared_memory(size_t bytes);
void poison_shared_memory();
void check_shared_memory_margins();

std::byte* shared_memory_base();
size_t shared_memory_bytes();
bool is_near_shared_memory(const void* address);

// Faults unless the range is inside the block's shared memory and starts on `alignment`.
void check_shared(const void* address, size_t bytes, size_t alignment, const char* instruction);

// Between pointers and the 32-bit addresses of the shared window.
uint32_t to_shared_address(const void* pointer);
std::byte* from_shared_address(uint32_t address);

}  // namespace paraph::emulator
