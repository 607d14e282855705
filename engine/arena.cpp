#include "engine/arena.h"

#include <algorithm>
#include <numeric>

#include "kernels/device/platform.h"

namespace paraph {

// Largest first, each into the lowest gap that is free for its whole life.
ArenaLayout lay_out_arena(const std::vector<Lifetime>& buffers) {
  std::vector<size_t> by_size(buffers.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater{}, [&](size_t at) { return buffers[at].bytes; });

  ArenaLayout layout{std::vector<size_t>(buffers.size())};
  std::vector<size_t> placed;  // by offset
  const auto offset_of = [&](size_t at) { return layout.offsets[at]; };
  for (const size_t next : by_size) {
    const Lifetime& buffer = buffers[next];
    size_t offset = 0;
    for (const size_t at : placed) {
      const Lifetime& other = buffers[at];
      if (other.last < buffer.first || buffer.last < other.first) continue;
      if (offset + buffer.bytes <= offset_of(at)) break;
      offset = std::max(offset, round_up<size_t>(offset_of(at) + other.bytes, 256));
    }
    layout.offsets[next] = offset;
    layout.bytes = std::max(layout.bytes, offset + buffer.bytes);
    placed.insert(std::ranges::upper_bound(placed, offset, {}, offset_of), next);
  }
  return layout;
}

}  // namespace paraph
