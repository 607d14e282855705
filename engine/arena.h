#pragma once

#include <cstddef>
#include <vector>

namespace paraph {

// A buffer that is needed from one launch to another, both included.
struct Lifetime {
  size_t bytes;
  int first;
  int last;
};

struct ArenaLayout {
  std::vector<size_t> offsets;  // one a buffer, each a multiple of 256
  size_t bytes = 0;
};

// Places buffers in one block of memory, so that those alive at the same time never overlap.
ArenaLayout lay_out_arena(const std::vector<Lifetime>& buffers);

}  // namespace paraph
