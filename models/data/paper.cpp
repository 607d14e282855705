// Paper and light vary slowly, so they are estimated on a grid of some 64 x 64 cells, whatever the
// resolution. Only two passes touch every pixel, and both run on vectors.

#include "models/data/paper.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace paraph {
namespace {

constexpr int cells_across = 64;
constexpr int min_cell_side = 4;
constexpr int stroke_radius = 4;   // In cells. What is dark and wider than twice this is a shadow.
constexpr int cells_per_tile = 6;  // Tiles are large enough to be mostly paper.
constexpr int min_contrast = 12;   // Of 255. Less is a stain or a JPEG artefact.
constexpr double grain_deviations = 4;

// Function objects, so that they are inlined into vector loops.
constexpr auto darker = [](uint8_t a, uint8_t b) { return a < b ? a : b; };
constexpr auto brighter = [](uint8_t a, uint8_t b) { return a > b ? a : b; };

int divide_up(int count, int divisor) { return (count + divisor - 1) / divisor; }

template <class Pick>
void pick_into(uint8_t* to, const uint8_t* from, int count, Pick pick) {
#pragma omp simd
  for (int i = 0; i < count; ++i) to[i] = pick(to[i], from[i]);
}

// The darkest or brightest pixel of each cell.
template <class Pick>
GreyImage extremes(const GreyImage& image, int side, Pick pick) {
  GreyImage cells = black_image(divide_up(image.height, side), divide_up(image.width, side));
  std::vector<uint8_t> columns;
  for (int top = 0; top < image.height; top += side) {
    columns.assign(image.row(top), image.row(top + 1));
    for (int y = top + 1; y < std::min(top + side, image.height); ++y) {
      pick_into(columns.data(), image.row(y), image.width, pick);
    }
    uint8_t* cell = cells.row(top / side);
    for (int left = 0; left < image.width; left += side) {
      uint8_t extreme = columns[left];
      for (int x = left + 1; x < std::min(left + side, image.width); ++x)
        extreme = pick(extreme, columns[x]);
      *cell++ = extreme;
    }
  }
  return cells;
}

// The darkest or brightest value within a square around each one.
template <class Pick>
GreyImage spread(const GreyImage& grid, int radius, Pick pick) {
  GreyImage across = grid;
  for (int y = 0; y < grid.height; ++y) {
    for (int shift = 1; shift <= std::min(radius, grid.width - 1); ++shift) {
      pick_into(across.row(y), grid.row(y) + shift, grid.width - shift, pick);
      pick_into(across.row(y) + shift, grid.row(y), grid.width - shift, pick);
    }
  }
  GreyImage result = across;
  for (int shift = 1; shift <= std::min(radius, grid.height - 1); ++shift) {
    const int count = (grid.height - shift) * grid.width;
    pick_into(result.row(0), across.row(shift), count, pick);
    pick_into(result.row(shift), across.row(0), count, pick);
  }
  return result;
}

// Adds a border that repeats the edge or, if negative, takes one off.
GreyImage with_border(const GreyImage& grid, int border) {
  GreyImage result = black_image(grid.height + 2 * border, grid.width + 2 * border);
  for (int y = 0; y < result.height; ++y) {
    const uint8_t* from = grid.row(std::clamp(y - border, 0, grid.height - 1));
    uint8_t* to = result.row(y);
    for (int x = 0; x < result.width; ++x) to[x] = from[std::clamp(x - border, 0, grid.width - 1)];
  }
  return result;
}

// The median of a lattice of pixels in each tile.
GreyImage medians(const GreyImage& image, int side) {
  constexpr int lattice = 5;
  GreyImage tiles = black_image(divide_up(image.height, side), divide_up(image.width, side));
  const auto position = [side](int tile, int step, int size) {
    return tile * side + std::min(side, size - tile * side) * (2 * step + 1) / (2 * lattice);
  };
  std::array<uint8_t, lattice * lattice> values{};
  for (int y = 0; y < tiles.height; ++y) {
    for (int x = 0; x < tiles.width; ++x) {
      for (int i = 0; i < lattice * lattice; ++i) {
        values[i] = image.row(
            position(y, i / lattice, image.height))[position(x, i % lattice, image.width)];
      }
      std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
      tiles.row(y)[x] = values[values.size() / 2];
    }
  }
  return tiles;
}

// Ink is what stands out from all the paper nearby. The edge of a sheet or a shadow does not.
bool ink_is_bright(const GreyImage& paper_tiles, const GreyImage& darkest,
                   const GreyImage& brightest) {
  const GreyImage low = spread(paper_tiles, 1, darker);
  const GreyImage high = spread(paper_tiles, 1, brighter);
  int64_t balance = 0;
  for (int y = 0; y < darkest.height; ++y) {
    for (int x = 0; x < darkest.width; ++x) {
      const int tile = y / cells_per_tile * low.width + x / cells_per_tile;
      const int above = std::max(0, brightest.row(y)[x] - high.pixels[tile]);
      const int below = std::max(0, low.pixels[tile] - darkest.row(y)[x]);
      balance += above * above * above - below * below * below;
    }
  }
  return balance > 0;
}

// A morphological closing: it fills strokes and keeps the edges of shadows. The border lets a dark
// rim of the scan count as a shadow, and shrinking by one more cell keeps edges from becoming ink.
GreyImage fill_strokes(const GreyImage& brightest) {
  const GreyImage grown = spread(with_border(brightest, stroke_radius), stroke_radius, brighter);
  return with_border(spread(grown, stroke_radius + 1, darker), -stroke_radius);
}

// The paper under dark ink. Light multiplies, so contrast is a share of the paper's brightness.
class Paper {
 public:
  explicit Paper(GreyImage levels) : levels_(std::move(levels)) {
    // The grain of a dark desk or a deep shadow must not be amplified without bound.
    const int dimmest =
        std::max(32, *std::max_element(levels_.pixels.begin(), levels_.pixels.end()) / 2);
    for (int level = 0; level < 256; ++level)
      gains_[level] = divide_up(255 * 256, std::max(level, dimmest));
  }

  uint8_t level(int cell_y, int cell_x) const { return levels_.row(cell_y)[cell_x]; }
  uint16_t gain(uint8_t level) const { return gains_[level]; }  // In 256ths.

  static uint8_t contrast(uint8_t pixel, uint8_t level, uint16_t gain) {
    const uint8_t difference = level - darker(pixel, level);
    return static_cast<uint16_t>(difference * gain) >> 8;
  }

 private:
  GreyImage levels_;
  std::array<uint16_t, 256> gains_{};
};

struct Grain {
  uint8_t typical = 0;
  uint8_t highest = 0;
};

// From the middle of the distribution alone, which is paper even on a page that is 40% ink.
Grain measure_grain(const GreyImage& scan, uint8_t flip, const Paper& paper, int side) {
  std::array<int, 256> histogram{};
  int count = 0;
  for (int y = 0; y * side < scan.height; ++y) {
    const uint8_t* row = scan.row(y * side);
    for (int x = 0; x * side < scan.width; ++x, ++count) {
      const uint8_t level = paper.level(y, x);
      ++histogram[Paper::contrast(row[x * side] ^ flip, level, paper.gain(level))];
    }
  }
  const auto quantile = [&](double share) {
    int value = 0;
    for (int seen = histogram[0]; seen < share * count;) seen += histogram[++value];
    return value;
  };
  const double deviation =
      (quantile(0.6) - quantile(0.4)) / 0.507;  // As for a normal distribution.
  const int typical = quantile(0.5);
  const double highest = typical + std::max<double>(min_contrast, grain_deviations * deviation);
  return {static_cast<uint8_t>(typical), static_cast<uint8_t>(std::min(highest, 255.0))};
}

}  // namespace

GreyImage remove_paper(const GreyImage& scan) {
  const int side =
      std::max(min_cell_side, static_cast<int>(std::sqrt(scan.pixels.size())) / cells_across);
  const GreyImage darkest = extremes(scan, side, darker);
  const GreyImage brightest = extremes(scan, side, brighter);
  const bool negative = ink_is_bright(medians(scan, side * cells_per_tile), darkest, brightest);
  const uint8_t flip = negative ? 255 : 0;
  GreyImage paper_side = negative ? darkest : brightest;
  for (uint8_t& value : paper_side.pixels) value ^= flip;
  const Paper paper(fill_strokes(paper_side));
  const Grain grain = measure_grain(scan, flip, paper, side);

  GreyImage result = black_image(scan.height, scan.width);
  const int width = scan.width;
  std::vector<uint8_t> row_levels(darkest.width * side);
  std::vector<uint16_t> row_gains(darkest.width * side);
  uint8_t* levels = row_levels.data();
  uint16_t* gains = row_gains.data();
  for (int y = 0; y < scan.height; ++y) {
    if (y % side == 0) {
      for (int cell = 0; cell < darkest.width; ++cell) {
        const uint8_t level = paper.level(y / side, cell);
        std::fill_n(levels + cell * side, side, level);
        std::fill_n(gains + cell * side, side, paper.gain(level));
      }
    }
    const uint8_t* from = scan.row(y);
    uint8_t* to = result.row(y);
#pragma omp simd
    for (int x = 0; x < width; ++x) {
      const uint8_t contrast = Paper::contrast(from[x] ^ flip, levels[x], gains[x]);
      to[x] = contrast > grain.highest ? contrast - grain.typical : 0;
    }
  }
  return result;
}

}  // namespace paraph
