#include "models/data/cell_grid.h"

#include <algorithm>
#include <array>

namespace paraph {
namespace {

void pick_into(uint8_t* to, const uint8_t* from, int count, Extreme extreme) {
  const uint8_t flip = extreme == Extreme::darkest ? 0 : 255;  // The darkest of the negatives.
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    const uint8_t a = to[i] ^ flip;
    const uint8_t b = from[i] ^ flip;
    to[i] = (a < b ? a : b) ^ flip;
  }
}

}  // namespace

GreyImage cell_extremes(const GreyImage& image, int side, Extreme extreme) {
  GreyImage cells = black_image(divide_up(image.height, side), divide_up(image.width, side));
  std::vector<uint8_t> columns;
  for (int top = 0; top < image.height; top += side) {
    columns.assign(image.row(top), image.row(top + 1));
    for (int y = top + 1; y < std::min(top + side, image.height); ++y) {
      pick_into(columns.data(), image.row(y), image.width, extreme);
    }
    uint8_t* cell = cells.row(top / side);
    for (int left = 0; left < image.width; left += side) {
      const uint8_t* first = columns.data() + left;
      const uint8_t* last = columns.data() + std::min(left + side, image.width);
      *cell++ = extreme == Extreme::darkest ? *std::min_element(first, last)
                                            : *std::max_element(first, last);
    }
  }
  return cells;
}

GreyImage spread(const GreyImage& grid, int radius, Extreme extreme) {
  GreyImage across = grid;
  for (int y = 0; y < grid.height; ++y) {
    for (int shift = 1; shift <= std::min(radius, grid.width - 1); ++shift) {
      pick_into(across.row(y), grid.row(y) + shift, grid.width - shift, extreme);
      pick_into(across.row(y) + shift, grid.row(y), grid.width - shift, extreme);
    }
  }
  GreyImage result = across;
  for (int shift = 1; shift <= std::min(radius, grid.height - 1); ++shift) {
    const int count = (grid.height - shift) * grid.width;
    pick_into(result.row(0), across.row(shift), count, extreme);
    pick_into(result.row(shift), across.row(0), count, extreme);
  }
  return result;
}

GreyImage with_border(const GreyImage& grid, int border) {
  GreyImage result = black_image(grid.height + 2 * border, grid.width + 2 * border);
  for (int y = 0; y < result.height; ++y) {
    const uint8_t* from = grid.row(std::clamp(y - border, 0, grid.height - 1));
    uint8_t* to = result.row(y);
    for (int x = 0; x < result.width; ++x) to[x] = from[std::clamp(x - border, 0, grid.width - 1)];
  }
  return result;
}

GreyImage cell_medians(const GreyImage& image, int side) {
  constexpr int lattice = 5;
  GreyImage cells = black_image(divide_up(image.height, side), divide_up(image.width, side));
  const auto position = [side](int cell, int step, int size) {
    return cell * side + std::min(side, size - cell * side) * (2 * step + 1) / (2 * lattice);
  };
  std::array<uint8_t, lattice * lattice> values{};
  for (int y = 0; y < cells.height; ++y) {
    for (int x = 0; x < cells.width; ++x) {
      for (int i = 0; i < lattice * lattice; ++i) {
        values[i] = image.row(
            position(y, i / lattice, image.height))[position(x, i % lattice, image.width)];
      }
      std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
      cells.row(y)[x] = values[values.size() / 2];
    }
  }
  return cells;
}

}  // namespace paraph
