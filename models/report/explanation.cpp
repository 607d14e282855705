#include "models/report/explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/data/ink.h"
#include "models/data/ink_frame.h"
#include "models/data/scan.h"
#include "models/evaluation/cell_costs.h"
#include "models/report/canvas.h"
#include "models/run/result_file.h"

namespace paraph {
namespace {

constexpr size_t most_rows = 32;
constexpr int panel_width = 720;
constexpr int most_panel_height = 400;
constexpr int margin = 24;
constexpr int full_width = 2 * panel_width + 3 * margin;

// They darken and brighten too, so that colour-blind readers can tell them apart.
constexpr Colour matched{28, 36, 48};
constexpr Colour doubtful{245, 160, 0};
constexpr Colour failed{225, 20, 30};
constexpr Colour unseen{185, 190, 200};

// A text chunk with its length and checksum. It follows the PNG's header, and tells an explanation
// from a scan.
constexpr std::string_view mark("\0\0\0\x20tEXtSoftware\0paraph verify --explain\x5e\x96\xa3\x57",
                                44);
constexpr int png_header_size = 33;

// A pair's distance is the mean of its cells' costs, so a cell over the threshold counts against
// it.
Colour colour_of_cost(float thresholds) {
  return thresholds < 1.5F ? mixed(matched, doubtful, (thresholds - 1) * 2)
                           : mixed(doubtful, failed, (thresholds - 1.5F) * 2);
}

// The scan's own ink in its own proportions, not the network's input.
void draw_strokes(Canvas& canvas, int top, int left, const std::filesystem::path& file,
                  const CellCosts& costs, float threshold) {
  const GreyImage ink = extract_ink(read_scan(file));
  const InkFrame frame = frame_of_ink(ink);
  const double scale =
      std::min(1.0 * panel_width / ink.width, 1.0 * most_panel_height / ink.height);
  const auto scaled = [&](int size) { return std::max<int>(1, std::lround(size * scale)); };
  const GreyImage shown = resample(ink, {0, 1.0 * ink.height}, {0, 1.0 * ink.width},
                                   scaled(ink.height), scaled(ink.width));
  const auto share_of = [&](Extent extent, int pixel) {
    return ((pixel + 0.5) / scale - extent.start) / (extent.end - extent.start);
  };
  const float darkest = std::max<float>(std::ranges::max(shown.pixels), 1);
  for (int y = 0; y < shown.height; ++y) {
    for (int x = 0; x < shown.width; ++x) {
      const double down = share_of(frame.rows, y);
      const double right = share_of(frame.columns, x);
      const bool is_seen = std::min(down, right) >= 0 && std::max(down, right) <= 1;
      const Colour pen = is_seen ? colour_of_cost(costs.at(down, right) / threshold) : unseen;
      canvas.fill(top + y, left + x, 1, 1, mixed(Canvas::paper, pen, shown.row(y)[x] / darkest));
    }
  }
}

void draw_legend(Canvas& canvas) {
  constexpr int swatch = 16;
  int left = margin;
  for (const auto& [colour, text] : {std::pair{matched, "matched: within the threshold"},
                                     {doubtful, "1.5 times it"},
                                     {failed, "no match: twice it or more"},
                                     {unseen, "too far out to be compared"}}) {
    canvas.fill(margin, left, swatch, swatch, colour);
    left = canvas.write(margin, left + swatch + 8, panel_width, text, matched) + 2 * margin;
  }
}

}  // namespace

void write_explanation(const std::filesystem::path& out, const Model& model,
                       const std::vector<std::filesystem::path>& references,
                       const Verification& verification, const Backend& backend) {
  std::vector<std::filesystem::path> queries;
  for (const Verdict& verdict : verification.verdicts) queries.push_back(verdict.query);
  if (queries.empty()) return;
  if (queries.size() > most_rows) {
    throw InputError(
        fmt::format("--explain: draws at most {} queries, not {}", most_rows, queries.size()));
  }
  expect_replaceable(out, mark, png_header_size);
  const std::vector<NearestMatch> matches = nearest_matches(model, references, queries, backend);
  const float pair_threshold = std::max(model.threshold_for(1), 1e-6F);

  Canvas canvas(full_width);
  draw_legend(canvas);
  for (size_t index = 0; index < matches.size(); ++index) {
    const Verdict& verdict = verification.verdicts[index];
    const NearestMatch& match = matches[index];
    canvas.fill(canvas.height() + margin, margin, 1, full_width - 2 * margin, unseen);
    const int top = canvas.height() + margin;
    const auto draw_panel = [&](int left, const std::string& title,
                                const std::filesystem::path& file, const CellCosts& costs) {
      canvas.write(top, left, panel_width, title, matched);
      canvas.write(top + Canvas::line_height, left, panel_width, file.string(), matched);
      draw_strokes(canvas, top + 2 * Canvas::line_height + margin, left, file, costs,
                   pair_threshold);
    };
    draw_panel(margin,
               fmt::format("Query: {}. Distance {:.4f}, threshold {:.4f}", verdict_name(verdict),
                           verdict.distance, verification.threshold),
               verdict.query, match.of_query);
    draw_panel(panel_width + 2 * margin,
               fmt::format("Nearest reference. Distance {:.4f}", match.distance),
               references[match.reference], match.of_reference);
  }
  canvas.fill(canvas.height(), 0, margin, full_width, Canvas::paper);
  write_atomically(out, {canvas.png().insert(png_header_size, mark)});
}

}  // namespace paraph
