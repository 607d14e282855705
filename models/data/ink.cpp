#include "models/data/ink.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "models/data/marks.h"
#include "models/data/paper.h"
#include "models/data/strays.h"

namespace paraph {
namespace {

// Shares of the pen's contrast.
constexpr double ramp_start = 0.22;  // From here to ramp_end, a pixel goes from paper to ink.
constexpr double ramp_end = 0.78;
constexpr double min_mark_peak = 0.35;
constexpr double max_pen_error = 0.08;

// The median contrast, weighted by its square: neither broad stains nor a few black specks move it.
int pen_contrast(const GreyImage& contrast, const std::vector<Run>& runs, const Box& within) {
  std::array<int64_t, 256> weights{};
  for (const Run& run : runs) {
    if (!within.contains({run.y, run.y + 1, run.left, run.right})) continue;
    const uint8_t* row = contrast.row(run.y);
    for (int x = run.left; x < run.right; ++x) weights[row[x]] += row[x] * row[x];
  }
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  const auto median = std::lower_bound(weights.begin(), weights.end(), weights.back() / 2);
  return static_cast<int>(median - weights.begin());
}

bool is_fainter_than(const Mark& mark, const GreyImage& contrast, double peak) {
  return std::all_of(mark.runs.begin(), mark.runs.end(), [&](const Run& run) {
    const uint8_t* row = contrast.row(run.y);
    return *std::max_element(row + run.left, row + run.right) < peak;
  });
}

struct Ink {
  double pen = 0;
  std::vector<Mark> marks;
  Box box;
};

Box whole(const GreyImage& image) { return {0, image.height, 0, image.width}; }

Ink ink_of_pen(const GreyImage& contrast, double pen) {
  std::vector<Mark> marks = join_runs(find_runs(contrast, static_cast<uint8_t>(ramp_start * pen)));
  std::erase_if(marks, [&](const Mark& mark) {
    return is_fainter_than(mark, contrast, min_mark_peak * pen);
  });
  drop_strays(marks, whole(contrast));
  Box box = marks.front().box;
  for (const Mark& mark : marks) box.include(mark.box);
  return {pen, std::move(marks), box};
}

// Lines elsewhere on the page can outweigh the signature. Then its own contrast is taken.
Ink find_ink(const GreyImage& contrast) {
  const std::vector<Run> runs = find_runs(contrast, 0);
  Ink ink = ink_of_pen(contrast, pen_contrast(contrast, runs, whole(contrast)));
  const int own_pen = pen_contrast(contrast, runs, ink.box);
  if (own_pen == 0 || std::abs(own_pen / ink.pen - 1) < max_pen_error) return ink;
  return ink_of_pen(contrast, own_pen);
}

GreyImage draw(const Ink& found, const GreyImage& contrast) {
  const auto& [pen, marks, box] = found;
  std::array<uint8_t, 256> coverage{};
  for (int value = 0; value < 256; ++value) {
    const double share = (value / pen - ramp_start) / (ramp_end - ramp_start);
    coverage[value] = static_cast<uint8_t>(std::ceil(255 * std::clamp(share, 0.0, 1.0)));
  }
  GreyImage ink = black_image(box.height() + 2, box.width() + 2);
  for (const Mark& mark : marks) {
    for (const Run& run : mark.runs) {
      const uint8_t* from = contrast.row(run.y) + run.left;
      uint8_t* to = ink.row(run.y - box.top + 1) + (run.left - box.left + 1);
      std::transform(from, from + run.length(), to, [&](uint8_t value) { return coverage[value]; });
    }
  }
  return ink;
}

}  // namespace

GreyImage extract_ink(const GreyImage& scan) {
  const GreyImage contrast = remove_paper(scan);
  return draw(find_ink(contrast), contrast);
}

Box box_of_ink(const GreyImage& scan) { return find_ink(remove_paper(scan)).box; }

}  // namespace paraph
