#include "tools/emulator/guarded_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "kernels/device/platform.h"
#include "tools/emulator/sanitizer.h"

namespace paraph::emulator {
namespace {

constexpr size_t fence_bytes = 1 << 20;
// Of the first margin, which may be nearly a page long.
constexpr size_t watched_bytes = 256;

// Writes the pattern and returns the first byte that differed from it.
__attribute__((no_sanitize("address"))) const std::byte* repaint(std::byte* from, std::byte* to,
                                                                 uint16_t word) {
  const std::byte* changed = nullptr;
  for (std::byte* at = from; at < to; ++at) {
    const auto expected = static_cast<std::byte>(word >> reinterpret_cast<uintptr_t>(at) % 2 * 8);
    if (*at == expected) continue;
    if (changed == nullptr) changed = at;
    *at = expected;
  }
  return changed;
}

// Neighbours get different NaNs, so that copying one's margin to another's leaves a trace.
uint16_t next_margin_word() {
  static unsigned count = 0;
  return 0xfff0 + count++ % 15;
}

// Frees the pages but keeps their addresses out of use for a while, so that a stale pointer faults.
void retire(std::span<std::byte> mapping) {
  static std::span<std::byte> retired[1024];
  static size_t count = 0;
  const auto oldest = std::exchange(retired[count++ % std::size(retired)], mapping);
  if (!oldest.empty()) munmap(oldest.data(), oldest.size());
  madvise(mapping.data(), mapping.size(), MADV_DONTNEED);
  mprotect(mapping.data(), mapping.size(), PROT_NONE);
}

}  // namespace

void poison(void* memory, size_t bytes) { std::memset(memory, 0xff, bytes); }

GuardedMemory::GuardedMemory(size_t bytes, size_t alignment)
    : size_(bytes), margin_word_(next_margin_word()) {
  const size_t open_bytes = round_up<size_t>(round_up(bytes, alignment), getpagesize());
  void* mapping =
      mmap(nullptr, open_bytes + 2 * fence_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  begin_ = static_cast<std::byte*>(mapping) + fence_bytes;
  end_ = begin_ + open_bytes;
  data_ = end_ - round_up(bytes, alignment);
  // Protection changes at every launch, and costs by the page.
  madvise(begin_, open_bytes, MADV_HUGEPAGE);
  set_accessible(true);
  repaint(begin_, data_, margin_word_);
  repaint(data_ + size_, end_, margin_word_);
  ASAN_POISON_MEMORY_REGION(begin_, data_ - begin_);
  ASAN_POISON_MEMORY_REGION(data_ + size_, end_ - data_ - size_);
}

GuardedMemory::~GuardedMemory() {
  ASAN_UNPOISON_MEMORY_REGION(begin_, end_ - begin_);
  retire({begin_ - fence_bytes, end_ + fence_bytes});
}

bool GuardedMemory::contains(const void* address, size_t bytes) const {
  const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data_);
  return offset <= size_ && bytes <= size_ - offset;
}

bool GuardedMemory::is_within_fences(const void* address) const {
  return address >= begin_ - fence_bytes && address < end_ + fence_bytes;
}

void GuardedMemory::set_accessible(bool accessible) {
  if (mprotect(begin_, end_ - begin_, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) {
    throw std::bad_alloc();
  }
}

const std::byte* GuardedMemory::find_stray_write() {
  const std::byte* before = repaint(std::max(begin_, data_ - watched_bytes), data_, margin_word_);
  const std::byte* after = repaint(data_ + size_, end_, margin_word_);
  return before != nullptr ? before : after;
}

}  // namespace paraph::emulator
