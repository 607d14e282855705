// Sizes here are relative to the pen or to the signature, so resolution and margins do not matter.

#include "models/data/ink.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/errors.h"
#include "models/data/marks.h"
#include "models/data/paper.h"

namespace paraph {
namespace {

// Shares of the pen's contrast.
constexpr double ramp_start = 0.22;  // From here to ramp_end, a pixel goes from paper to ink.
constexpr double ramp_end = 0.78;
constexpr double min_mark_peak = 0.35;

constexpr int min_stroke_pixels = 10;
constexpr double min_stroke_elongation = 4;  // Squared diagonal over area: 2.5 for a disc.
constexpr double max_writing_solidity = 0.65;
constexpr double major_stroke_share = 0.2;  // Of the largest stroke's area.
constexpr double min_dot_area = 0.2;        // Of the pen's width squared.
constexpr double reach_in_own_lengths = 5;
constexpr double max_dot_gap = 0.5;    // Of the signature's shorter side.
constexpr double rim_share = 0.12;     // Of the page's shorter side.
constexpr double max_overhang = 0.35;  // Of the signature's height or width.

using Strokes = std::vector<const Mark*>;

// The median contrast, weighted by its square: neither broad stains nor a few black specks move it.
int pen_contrast(const GreyImage& contrast) {
  std::array<int64_t, 256> weights{};
  for (const Run& run : find_runs(contrast, 0)) {
    const uint8_t* row = contrast.row(run.y);
    for (int x = run.left; x < run.right; ++x) weights[row[x]] += row[x] * row[x];
  }
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  const auto median = std::lower_bound(weights.begin(), weights.end(), weights.back() / 2);
  return static_cast<int>(median - weights.begin());
}

double pen_width(const Strokes& strokes) {
  std::vector<int> lengths;
  for (const Mark* stroke : strokes) {
    for (const Run& run : stroke->runs) lengths.push_back(run.length());
  }
  const auto median = lengths.begin() + std::ssize(lengths) / 2;
  std::nth_element(lengths.begin(), median, lengths.end());
  return *median;
}

double diagonal(const Box& box) { return std::hypot(box.height(), box.width()); }

double gap(const Box& a, const Box& b) {
  return std::hypot(std::max({0, a.top - b.bottom, b.top - a.bottom}),
                    std::max({0, a.left - b.right, b.left - a.right}));
}

bool is_fainter_than(const Mark& mark, const GreyImage& contrast, double peak) {
  return std::all_of(mark.runs.begin(), mark.runs.end(), [&](const Run& run) {
    const uint8_t* row = contrast.row(run.y);
    return *std::max_element(row + run.left, row + run.right) < peak;
  });
}

// What never leaves the rim of the page is most often the edge of a sheet or of a form's box.
bool stays_on_rim(const Mark& mark, const GreyImage& page) {
  const auto rim = static_cast<int>(rim_share * std::min(page.height, page.width));
  return std::all_of(mark.runs.begin(), mark.runs.end(), [&](const Run& run) {
    return run.y < rim || run.y >= page.height - rim || run.right <= rim ||
           run.left >= page.width - rim;
  });
}

// In a tight crop the rim also holds dots and underlines. Those stay close to the rest.
bool sticks_out(const Box& mark, const Box& signature) {
  const int vertical = std::max(signature.top - mark.top, mark.bottom - signature.bottom);
  const int horizontal = std::max(signature.left - mark.left, mark.right - signature.right);
  return vertical > max_overhang * signature.height() ||
         horizontal > max_overhang * signature.width();
}

bool within_reach(const Box& mark, const Box& signature) {
  return gap(mark, signature) <= reach_in_own_lengths * diagonal(mark);
}

// Largest first. A page with only dots and ruled lines is blank.
Strokes find_strokes(const std::vector<Mark>& marks, const GreyImage& page) {
  Strokes strokes;
  for (const Mark& mark : marks) {
    const double length = diagonal(mark.box);
    const bool elongated =
        length >= min_stroke_pixels && length * length >= min_stroke_elongation * mark.area;
    if (elongated && !stays_on_rim(mark, page)) strokes.push_back(&mark);
  }
  const auto is_writing = [](const Mark* stroke) {
    return solidity(*stroke) <= max_writing_solidity;
  };
  if (std::none_of(strokes.begin(), strokes.end(), is_writing)) {
    throw InputError(
        "is blank: no handwriting stands out from the paper; crop it to the signature or scan it "
        "again");
  }
  std::stable_sort(strokes.begin(), strokes.end(),
                   [](const Mark* a, const Mark* b) { return a->area > b->area; });
  return strokes;
}

// The box of the major strokes, grown by each lesser stroke that is near for its length. Dots do
// not grow it, or it would creep across a dusty page.
Box box_of_strokes(Strokes strokes) {
  const double major_area = major_stroke_share * strokes.front()->area;
  Box box = strokes.front()->box;
  const auto absorb = [&](const Mark* stroke) {
    const bool belongs = stroke->area >= major_area || within_reach(stroke->box, box);
    if (belongs) box.include(stroke->box);
    return belongs;
  };
  while (std::erase_if(strokes, absorb) > 0) continue;
  return box;
}

// Dust, punched holes and edges.
void drop_strays(std::vector<Mark>& marks, const GreyImage& page) {
  const Strokes strokes = find_strokes(marks, page);
  const Box signature = box_of_strokes(strokes);
  const double furthest = max_dot_gap * std::min(signature.height(), signature.width());
  const double smallest =
      std::min<double>(min_dot_area * std::pow(pen_width(strokes), 2), strokes.front()->area);
  std::erase_if(marks, [&](const Mark& mark) {
    return mark.area < smallest || !within_reach(mark.box, signature) ||
           gap(mark.box, signature) > furthest ||
           (sticks_out(mark.box, signature) && stays_on_rim(mark, page));
  });
}

struct Ink {
  GreyImage contrast;
  double pen = 0;
  std::vector<Mark> marks;
  Box box;
};

Ink find_ink(const GreyImage& scan) {
  GreyImage contrast = remove_paper(scan);
  const double pen = pen_contrast(contrast);
  std::vector<Mark> marks = join_runs(find_runs(contrast, static_cast<uint8_t>(ramp_start * pen)));
  std::erase_if(marks, [&](const Mark& mark) {
    return is_fainter_than(mark, contrast, min_mark_peak * pen);
  });
  drop_strays(marks, scan);
  Box box = marks.front().box;
  for (const Mark& mark : marks) box.include(mark.box);
  return {std::move(contrast), pen, std::move(marks), box};
}

GreyImage draw(const Ink& found) {
  const auto& [contrast, pen, marks, box] = found;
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

GreyImage extract_ink(const GreyImage& scan) { return draw(find_ink(scan)); }

Box box_of_ink(const GreyImage& scan) { return find_ink(scan).box; }

}  // namespace paraph
