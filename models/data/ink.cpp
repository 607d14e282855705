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

// Shares of the pen's contrast between which a pixel goes from paper to ink.
constexpr double ramp_start = 0.2;
constexpr double ramp_end = 0.8;

constexpr int min_stroke_pixels = 10;
constexpr double min_stroke_elongation = 4;  // Squared diagonal over area: 2.5 for a disc.
constexpr double reach_in_own_lengths = 5;
constexpr double major_stroke_share = 0.2;  // Of the largest stroke's area.
constexpr double max_dot_gap = 0.5;         // Of the signature's shorter side.
constexpr double rim_share = 0.12;          // Of the page's shorter side.
constexpr double max_overhang = 0.35;       // Of the signature's height or width.

// The median contrast, weighted by its square: neither broad stains nor a few black specks move it.
int pen_contrast(const GreyImage& contrast) {
  std::array<int64_t, 256> weights{};
  for (const Run& run : find_runs(contrast, 0)) {
    const uint8_t* row = contrast.row(run.y);
    for (int x = run.left; x < run.right; ++x) weights[row[x]] += row[x] * row[x];
  }
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return static_cast<int>(std::lower_bound(weights.begin(), weights.end(), weights.back() / 2) -
                          weights.begin());
}

double diagonal(const Box& box) { return std::hypot(box.height(), box.width()); }

double gap(const Box& a, const Box& b) {
  return std::hypot(std::max({0, a.top - b.bottom, b.top - a.bottom}),
                    std::max({0, a.left - b.right, b.left - a.right}));
}

// Marks that never leave the rim of the page are most often the edge of a sheet or of a form's box.
std::vector<bool> find_inner_marks(const std::vector<Run>& runs, const Marks& found,
                                   const GreyImage& page) {
  const auto rim = static_cast<int>(rim_share * std::min(page.height, page.width));
  std::vector<bool> inner(found.marks.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run& run = runs[i];
    if (run.y >= rim && run.y < page.height - rim && run.right > rim &&
        run.left < page.width - rim) {
      inner[found.mark_of_run[i]] = true;
    }
  }
  return inner;
}

// In a tight crop the rim also holds dots and underlines. Those stay close to the rest.
bool barely_sticks_out(const Box& mark, const Box& signature) {
  return std::max(signature.top - mark.top, mark.bottom - signature.bottom) <=
             max_overhang * signature.height() &&
         std::max(signature.left - mark.left, mark.right - signature.right) <=
             max_overhang * signature.width();
}

bool is_stroke(const Mark& mark) {
  const double length = diagonal(mark.box);
  return length >= min_stroke_pixels && length * length >= min_stroke_elongation * mark.area;
}

bool within_reach(const Mark& mark, const Box& signature) {
  return gap(mark.box, signature) <= reach_in_own_lengths * diagonal(mark.box);
}

// The box of the major strokes, grown by each lesser stroke that is near for its length. Dots do
// not grow it, or it would creep across a dusty page.
Box box_of_strokes(std::vector<Mark> strokes) {
  if (strokes.empty())
    throw InputError("is blank: it shows no pen strokes; give a scan of a signature");
  std::stable_sort(strokes.begin(), strokes.end(),
                   [](const Mark& a, const Mark& b) { return a.area > b.area; });
  const double major_area = major_stroke_share * strokes.front().area;
  Box box = strokes.front().box;
  const auto absorb = [&](const Mark& stroke) {
    const bool belongs = stroke.area >= major_area || within_reach(stroke, box);
    if (belongs) box.include(stroke.box);
    return belongs;
  };
  while (std::erase_if(strokes, absorb) > 0) continue;
  return box;
}

// Which marks are the signature's, as opposed to dust, punched holes and edges.
std::vector<bool> choose_marks(const std::vector<Mark>& marks, const std::vector<bool>& inner) {
  std::vector<Mark> strokes;
  for (size_t i = 0; i < marks.size(); ++i) {
    if (inner[i] && is_stroke(marks[i])) strokes.push_back(marks[i]);
  }
  const Box signature = box_of_strokes(std::move(strokes));
  const double furthest = max_dot_gap * std::min(signature.height(), signature.width());
  std::vector<bool> chosen(marks.size());
  for (size_t i = 0; i < marks.size(); ++i) {
    const Box& box = marks[i].box;
    chosen[i] = within_reach(marks[i], signature) && gap(box, signature) <= furthest &&
                (inner[i] || barely_sticks_out(box, signature));
  }
  return chosen;
}

}  // namespace

GreyImage extract_ink(const GreyImage& scan) {
  const GreyImage contrast = remove_paper(scan);
  const double pen = pen_contrast(contrast);
  const std::vector<Run> runs = find_runs(contrast, static_cast<uint8_t>(ramp_start * pen));
  const Marks found = join_runs(runs);
  const std::vector<bool> chosen = choose_marks(found.marks, find_inner_marks(runs, found, scan));

  Box box{.top = scan.height, .left = scan.width};
  for (size_t mark = 0; mark < chosen.size(); ++mark) {
    if (chosen[mark]) box.include(found.marks[mark].box);
  }
  std::array<uint8_t, 256> coverage{};
  for (int value = 0; value < 256; ++value) {
    const double share = (value / pen - ramp_start) / (ramp_end - ramp_start);
    coverage[value] = static_cast<uint8_t>(std::ceil(255 * std::clamp(share, 0.0, 1.0)));
  }
  GreyImage ink = black_image(box.height() + 2, box.width() + 2);
  for (size_t i = 0; i < runs.size(); ++i) {
    if (!chosen[found.mark_of_run[i]]) continue;
    const Run& run = runs[i];
    const uint8_t* from = contrast.row(run.y);
    std::transform(from + run.left, from + run.right,
                   ink.row(run.y - box.top + 1) + run.left - box.left + 1,
                   [&](uint8_t value) { return coverage[value]; });
  }
  return ink;
}

}  // namespace paraph
