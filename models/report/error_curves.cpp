// ROC and DET: the same two error rates at every threshold, drawn in two ways.
#include <algorithm>
#include <cmath>

#include "models/report/html.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

using Points = std::vector<Chart::Point>;

// A DET plot magnifies rates near 0 and 1, so a move counts by its ratio to what is left.
bool has_moved(double from, double to) {
  return std::abs(to - from) > 0.01 * std::min(from, 1 - from);
}

// FAR across and the true accept rate up. Millions of thresholds become a few thousand.
Points thinned_roc(const Trial& trial, Label forgeries) {
  Points points{{0, 0}};
  for (const RocPoint& point : roc_curve(trial.decisions, forgeries)) {
    if (has_moved(points.back().x, point.far) ||
        has_moved(points.back().y, point.true_accept_rate)) {
      points.push_back({point.far, point.true_accept_rate});
    }
  }
  return points;
}

}  // namespace

std::string error_curves(const Subject& subject) {
  if (!subject.skilled && !subject.random) {
    return "<p>These writers offer no forgeries, so there is no ROC or DET curve.</p>\n";
  }
  const std::string far_title = "forgeries accepted (FAR)";
  const Chart roc{chart_area, Axis::linear(far_title, 0, 1, Axis::as_percent),
                  Axis::linear("genuine accepted (1 − FRR)", 0, 1, Axis::as_percent)};
  const Chart det{chart_area, Axis::normal_deviates(far_title),
                  Axis::normal_deviates("genuine rejected (FRR)")};
  const Points diagonal{{0, 0}, {1, 1}};
  std::string roc_svg = roc.grid() + roc.curve(diagonal, guide_colour, 1, dashed);
  std::string det_svg = det.grid() + det.curve(diagonal, guide_colour, 1, dashed);
  std::vector<Key> roc_keys;
  std::vector<Key> det_keys;
  for (const Label forgeries : {Label::skilled, Label::random}) {
    const auto scores = subject.scores_against(forgeries);
    if (!scores) continue;
    const std::string_view colour = colour_of(forgeries);
    const Confusion& counts = scores->at_threshold;
    Points points = thinned_roc(subject.trial, forgeries);
    roc_svg += roc.curve(points, colour) + roc.disc({counts.far(), counts.recall()}, 5.5, colour);
    for (Chart::Point& point : points) point.y = 1 - point.y;
    det_svg += det.curve(points, colour) + det.disc({counts.far(), counts.frr()}, 5.5, colour);
    const std::string_view name = label_name(forgeries);
    roc_keys.push_back({colour, fmt::format("{}: AUC {:.3f}", name, scores->separation.auc)});
    det_keys.push_back({colour, fmt::format("{}: EER {}", name, percent(scores->separation.eer))});
  }
  return figure("ROC curve", chart_picture("ROC curve", roc_svg) + legend(roc_keys),
                "Raising the threshold moves along the curve, and the dot is the run's own. The "
                "top left corner is perfect and the diagonal is guessing. AUC is the area below.") +
         figure("DET curve", chart_picture("DET curve", det_svg) + legend(det_keys),
                "The same two errors, on axes that magnify small rates: the bottom left is better. "
                "The curve crosses the diagonal at the equal error rate (EER). Rates beyond an "
                "axis lie on its edge.");
}

}  // namespace paraph
