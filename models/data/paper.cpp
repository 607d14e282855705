// Paper and light vary slowly, so they are estimated on a grid of some 64 x 64 cells, whatever the
// resolution. Only two passes touch every pixel, and both run on vectors.

#include "models/data/paper.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "models/data/cell_grid.h"

namespace paraph {
namespace {

constexpr int cells_across = 64;
constexpr int min_cell_side = 4;
constexpr int stroke_radius = 4;   // In cells. What is dark and wider than twice this is a shadow.
constexpr int cells_per_tile = 6;  // Tiles are large enough to be mostly paper.
constexpr int min_contrast = 12;   // Of 255. Less is a stain or a JPEG artefact.
constexpr int dimmest_paper = 32;
constexpr int shades = 16;
constexpr int min_grain_samples = 32;
constexpr double grain_deviations = 4;

// Ink is what stands out from all the paper nearby. The edge of a sheet or a shadow does not.
bool ink_is_bright(const GreyImage& paper_tiles, const GreyImage& darkest,
                   const GreyImage& brightest) {
  const GreyImage low = spread(paper_tiles, 1, Extreme::darkest);
  const GreyImage high = spread(paper_tiles, 1, Extreme::brightest);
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
  const GreyImage grown =
      spread(with_border(brightest, stroke_radius), stroke_radius, Extreme::brightest);
  return with_border(spread(grown, stroke_radius + 1, Extreme::darkest), -stroke_radius);
}

// Light multiplies, so contrast is a share of the paper's brightness: `gain` is 255 over it, in
// 256ths.
uint8_t contrast_of(uint8_t pixel, uint8_t level, uint16_t gain) {
  const uint8_t difference = level - (pixel < level ? pixel : level);
  return static_cast<uint16_t>(difference * gain) >> 8;
}

using Histogram = std::array<int, 256>;

// The contrasts that bare paper shows.
struct Grain {
  uint8_t typical = 0;
  uint8_t highest = 0;
};

int count_of(const Histogram& histogram) {
  return std::accumulate(histogram.begin(), histogram.end(), 0);
}

// From the middle of the distribution alone, which is paper even on a page that is 40% ink.
Grain grain_of(const Histogram& contrasts) {
  const int count = count_of(contrasts);
  const auto quantile = [&](double share) {
    int value = 0;
    for (int seen = contrasts[0]; seen < share * count;) seen += contrasts[++value];
    return value;
  };
  const double deviation = (quantile(0.6) - quantile(0.4)) / 0.507;  // As if normally distributed.
  const int typical = quantile(0.5);
  const double highest = typical + std::max<double>(min_contrast, grain_deviations * deviation);
  return {static_cast<uint8_t>(typical), static_cast<uint8_t>(std::min(highest, 255.0))};
}

// What lies under the ink, after `flip` has made the ink dark.
struct Paper {
  int side = 0;  // Of a cell.
  uint8_t flip = 0;
  GreyImage levels;                    // Of each cell.
  std::array<uint16_t, 256> gains{};   // Of each level.
  std::array<Grain, shades> grains{};  // By shade, since a desk, a shadow and lit paper differ.
};

int shade_of(uint8_t level) { return level * shades / 256; }

void measure_grain(const GreyImage& scan, Paper& paper) {
  Histogram overall{};
  std::array<Histogram, shades> by_shade{};
  for (int y = 0; y < paper.levels.height; ++y) {
    for (int x = 0; x < paper.levels.width; ++x) {
      const uint8_t pixel = scan.row(y * paper.side)[x * paper.side] ^ paper.flip;
      const uint8_t level = paper.levels.row(y)[x];
      const uint8_t contrast = contrast_of(pixel, level, paper.gains[level]);
      ++overall[contrast];
      ++by_shade[shade_of(level)][contrast];
    }
  }
  paper.grains.fill(grain_of(overall));
  for (int shade = 0; shade < shades; ++shade) {
    if (count_of(by_shade[shade]) >= min_grain_samples)
      paper.grains[shade] = grain_of(by_shade[shade]);
  }
}

Paper find_paper(const GreyImage& scan) {
  const int side =
      std::max(min_cell_side, static_cast<int>(std::sqrt(scan.pixels.size())) / cells_across);
  const GreyImage darkest = cell_extremes(scan, side, Extreme::darkest);
  const GreyImage brightest = cell_extremes(scan, side, Extreme::brightest);
  const bool negative =
      ink_is_bright(cell_medians(scan, side * cells_per_tile), darkest, brightest);
  const uint8_t flip = negative ? 255 : 0;
  GreyImage least_inked = negative ? darkest : brightest;
  for (uint8_t& value : least_inked.pixels) value ^= flip;
  Paper paper{side, flip, fill_strokes(least_inked)};

  // The noise of a dark desk or a deep shadow must not be amplified without bound.
  const std::vector<uint8_t>& levels = paper.levels.pixels;
  const int dimmest = std::max(dimmest_paper, *std::max_element(levels.begin(), levels.end()) / 2);
  for (int level = 0; level < 256; ++level)
    paper.gains[level] = divide_up(255 * 256, std::max(level, dimmest));
  measure_grain(scan, paper);
  return paper;
}

// A row of cells spelled out for each column of pixels, so that rows of pixels run on vectors.
class PaperRow {
 public:
  explicit PaperRow(int columns)
      : levels_(columns), gains_(columns), typical_(columns), highest_(columns) {}

  void load(const Paper& paper, int cell_row) {
    for (int cell = 0; cell < paper.levels.width; ++cell) {
      const uint8_t level = paper.levels.row(cell_row)[cell];
      const Grain grain = paper.grains[shade_of(level)];
      for (int x = cell * paper.side; x < (cell + 1) * paper.side; ++x) {
        levels_[x] = level;
        gains_[x] = paper.gains[level];
        typical_[x] = grain.typical;
        highest_[x] = grain.highest;
      }
    }
  }

  void subtract(const uint8_t* from, uint8_t flip, int width, uint8_t* to) const {
    const uint8_t* levels = levels_.data();
    const uint16_t* gains = gains_.data();
    const uint8_t* typical = typical_.data();
    const uint8_t* highest = highest_.data();
#pragma omp simd
    for (int x = 0; x < width; ++x) {
      const uint8_t contrast = contrast_of(from[x] ^ flip, levels[x], gains[x]);
      const uint8_t excess = contrast - typical[x];
      to[x] = excess & -static_cast<uint8_t>(contrast > highest[x]);
    }
  }

 private:
  std::vector<uint8_t> levels_;
  std::vector<uint16_t> gains_;
  std::vector<uint8_t> typical_;
  std::vector<uint8_t> highest_;
};

}  // namespace

GreyImage remove_paper(const GreyImage& scan) {
  const Paper paper = find_paper(scan);
  PaperRow paper_row(paper.levels.width * paper.side);
  GreyImage result = black_image(scan.height, scan.width);
  for (int y = 0; y < scan.height; ++y) {
    if (y % paper.side == 0) paper_row.load(paper, y / paper.side);
    paper_row.subtract(scan.row(y), paper.flip, scan.width, result.row(y));
  }
  return result;
}

}  // namespace paraph
