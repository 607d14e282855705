#pragma once

#include <cstddef>
#include <cstdint>

namespace paraph::emulator {

// Makes every bf16, float and double in the range a NaN.
void poison(void* memory, size_t bytes);

// Memory between two fences of inaccessible pages:
//
//   | fence | margin | data | margin, shorter than `alignment` | fence |
//
// An access to a fence faults at once. The margins read as NaN, and a write to them is found
// afterwards, or at once under ASan.
class GuardedMemory {
 public:
  GuardedMemory(size_t bytes, size_t alignment);
  ~GuardedMemory();
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  bool contains(const void* address, size_t bytes) const;
  bool is_within_fences(const void* address) const;

  void set_accessible(bool accessible);
  // The first byte of the margins that has been overwritten, or null. Repairs them.
  const std::byte* find_stray_write();

 private:
  std::byte* begin_;  // of the first margin
  std::byte* data_;
  std::byte* end_;  // of the second margin
  size_t size_;
  uint16_t margin_word_;
};

}  // namespace paraph::emulator
