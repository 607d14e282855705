// A rung chooses its tile by the shape. So that the choice can be measured, each tile is also a
// variant of its own, such as `mma_128x64_s4`, which runs the same compiled kernel on request.
#pragma once

#include <set>
#include <string>

#include "kernels/variant.h"

namespace paraph {

// `variant` under its name and `suffix`, and never a default.
template <class Kernel>
Variant<Kernel> on_request(Variant<Kernel> variant, const std::string& suffix) {
  static std::set<std::string> names;
  variant.name = *names.insert(std::string(variant.name) + "_" + suffix).first;
  variant.only_on_request = true;
  return variant;
}

template <class Tile>
std::string size_of_tile() {
  return std::to_string(Tile::rows) + "x" + std::to_string(Tile::columns);
}

inline std::string stages_suffix(int stages) { return "s" + std::to_string(stages); }

// A tile that would be half empty is not offered, unless it is the narrowest.
constexpr bool is_worth_trying(int tile_extent, int extent) {
  return tile_extent <= 32 || 2 * extent > tile_extent;
}

}  // namespace paraph
