#pragma once

#include <cstdint>

namespace paraph {

// Two rows of a batch, and how much they count. A weight of zero pads the list.
struct Pair {
  int32_t first;
  int32_t second;
  int32_t forged;
  float weight;
};

}  // namespace paraph
