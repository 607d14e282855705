// Sizes here are relative to the pen or to the signature, so resolution and margins do not matter.

#include "models/data/strays.h"

#include <algorithm>
#include <cmath>

#include "kernels/errors.h"

namespace paraph {
namespace {

constexpr int min_stroke_pixels = 10;
constexpr double min_stroke_elongation = 4;  // Squared diagonal over area: 2.5 for a disc.
constexpr double max_writing_solidity = 0.65;
constexpr double major_stroke_share = 0.2;  // Of the largest stroke's area.
constexpr double min_dot_area = 0.2;        // Of the pen's width squared.
constexpr double reach_in_own_lengths = 5;
constexpr double max_dot_gap = 0.5;    // Of the signature's shorter side.
constexpr double max_overhang = 0.35;  // Of the signature's height or width.

// Shares of the page's shorter side.
constexpr double rim_share = 0.12;
constexpr double min_edge_length = 0.5;
constexpr double max_fibre_length = 0.1;

using Strokes = std::vector<const Mark*>;

[[noreturn]] void refuse_as_blank() {
  throw InputError(
      "is blank: no handwriting stands out from the paper; crop it to the signature or scan it "
      "again");
}

double diagonal(const Box& box) { return std::hypot(box.height(), box.width()); }

int shorter_side(const Box& box) { return std::min(box.height(), box.width()); }

double gap(const Box& a, const Box& b) {
  return std::hypot(std::max({0, a.top - b.bottom, b.top - a.bottom}),
                    std::max({0, a.left - b.right, b.left - a.right}));
}

bool is_stroke(const Mark& mark) {
  const double length = diagonal(mark.box);
  return length >= min_stroke_pixels && length * length >= min_stroke_elongation * mark.area;
}

bool is_writing(const Mark& stroke) {
  return solidity(stroke) <= max_writing_solidity && !is_ruled(stroke);
}

// What never leaves the rim of the page is most often the edge of a sheet or of a form's box.
class Rim {
 public:
  // But people also sign at the very foot of a page. Then only what is long is an edge.
  Rim(const Box& page, const Strokes& largest_first) {
    const auto depth = static_cast<int>(rim_share * shorter_side(page));
    inside_ = {depth, page.bottom - depth, depth, page.right - depth};
    const double long_edge = min_edge_length * shorter_side(page);
    for (const Mark* stroke : largest_first) {
      const bool is_long = diagonal(stroke->box) >= long_edge;
      if ((is_long && holds(*stroke)) || !is_writing(*stroke)) continue;
      if (!is_long && !inside_.contains(stroke->box)) shortest_edge_ = long_edge;
      break;
    }
  }

  bool is_edge(const Mark& mark) const {
    return diagonal(mark.box) >= shortest_edge_ && holds(mark);
  }

 private:
  bool holds(const Mark& mark) const {
    return std::all_of(mark.runs.begin(), mark.runs.end(), [&](const Run& run) {
      return run.y < inside_.top || run.y >= inside_.bottom || run.right <= inside_.left ||
             run.left >= inside_.right;
    });
  }

  Box inside_;
  double shortest_edge_ = 0;
};

struct Overhang {
  Overhang(const Box& mark, const Box& signature)
      : vertical(std::max(signature.top - mark.top, mark.bottom - signature.bottom)),
        horizontal(std::max(signature.left - mark.left, mark.right - signature.right)) {}

  int vertical;
  int horizontal;
};

// In a tight crop the rim also holds dots and underlines. Those stay close to the rest.
bool sticks_out(const Box& mark, const Box& signature) {
  const Overhang overhang(mark, signature);
  return overhang.vertical > max_overhang * signature.height() ||
         overhang.horizontal > max_overhang * signature.width();
}

bool within_reach(const Box& mark, const Box& signature) {
  return gap(mark, signature) <= reach_in_own_lengths * diagonal(mark);
}

// The box of the major strokes, grown by each lesser stroke that is near for its length. Dots do
// not grow it, or it would creep across a dusty page.
Box box_of_strokes(Strokes largest_first) {
  const double major_area = major_stroke_share * largest_first.front()->area;
  Box box = largest_first.front()->box;
  const auto absorb = [&](const Mark* stroke) {
    const bool belongs = stroke->area >= major_area || within_reach(stroke->box, box);
    if (belongs) box.include(stroke->box);
    return belongs;
  };
  while (std::erase_if(largest_first, absorb) > 0) continue;
  return box;
}

// A fold, a scanner's streak, a staple or a box to sign in. An underline keeps to the writing.
bool is_foreign_line(const Mark& mark, const Box& writing) {
  const Overhang overhang(mark.box, writing);
  if (std::max(overhang.vertical, overhang.horizontal) > diagonal(writing)) {
    return is_stroke(mark) && !is_writing(mark);
  }
  return mark.box.contains(writing) && is_ruled(mark);
}

// A hair on the glass: tiny on its page, and a curve so plain that rows cross it twice at most.
bool is_lone_fibre(const Strokes& writing, const Box& page) {
  const Mark& stroke = *writing.front();
  return writing.size() == 1 && diagonal(stroke.box) < max_fibre_length * shorter_side(page) &&
         std::ssize(stroke.runs) <= 2 * stroke.box.height();
}

// A page with only dots and ruled lines is blank.
Box box_of_writing(Strokes strokes, const Box& page) {
  std::erase_if(strokes, [](const Mark* stroke) { return !is_writing(*stroke); });
  if (strokes.empty() || is_lone_fibre(strokes, page)) refuse_as_blank();
  return box_of_strokes(strokes);
}

}  // namespace

void drop_strays(std::vector<Mark>& marks, const Box& page) {
  Strokes strokes;
  for (const Mark& mark : marks) {
    if (is_stroke(mark)) strokes.push_back(&mark);
  }
  std::stable_sort(strokes.begin(), strokes.end(),
                   [](const Mark* a, const Mark* b) { return a->area > b->area; });
  const Rim rim(page, strokes);
  std::erase_if(strokes, [&](const Mark* stroke) { return rim.is_edge(*stroke); });
  const Box writing = box_of_writing(strokes, page);
  std::erase_if(strokes, [&](const Mark* stroke) { return is_foreign_line(*stroke, writing); });

  const Box signature = box_of_strokes(strokes);
  const double furthest = max_dot_gap * shorter_side(signature);
  const double smallest =
      std::min<double>(min_dot_area * std::pow(line_width(strokes), 2), strokes.front()->area);
  std::erase_if(marks, [&](const Mark& mark) {
    return mark.area < smallest || !within_reach(mark.box, signature) ||
           gap(mark.box, signature) > furthest || is_foreign_line(mark, writing) ||
           (sticks_out(mark.box, signature) && rim.is_edge(mark));
  });
}

}  // namespace paraph
