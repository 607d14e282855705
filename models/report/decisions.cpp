// What the run's threshold does: the distances on either side of it, and the counts.
#include <algorithm>
#include <map>
#include <numeric>

#include "models/report/html.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

constexpr int most_bins = 48;

// A few far outliers would squeeze all the rest into one bar.
Axis distance_axis(const Subject& subject) {
  std::vector<float> distances;
  for (const Decision& decision : subject.trial.decisions) distances.push_back(decision.distance);
  const auto furthest = distances.end() - 1 - std::ssize(distances) / 200;
  std::ranges::nth_element(distances, furthest);
  return Axis::linear("distance", std::min(std::ranges::min(distances), subject.threshold),
                      std::max(*furthest, subject.threshold));
}

// For each kind of query, the share of them in each bin.
std::map<Label, std::vector<double>> histograms(const Trial& trial, const Axis& axis, int bins) {
  std::map<Label, std::vector<double>> shares;
  std::map<Label, double> totals;
  for (const Decision& decision : trial.decisions) {
    std::vector<double>& counts = shares.try_emplace(decision.label, bins).first->second;
    ++totals[decision.label];
    if (decision.distance > axis.high) continue;
    ++counts[std::min(static_cast<int>(axis.share(decision.distance) * bins), bins - 1)];
  }
  for (auto& [label, counts] : shares) {
    for (double& count : counts) count /= totals[label];
  }
  return shares;
}

std::string cell(std::string_view id, int64_t count, double share, bool is_right) {
  return fmt::format("<td class='{}'><b id='{}'>{}</b>{}</td>", is_right ? "right" : "wrong", id,
                     count, percent(share));
}

}  // namespace

std::string distance_histograms(const Subject& subject) {
  const Axis across = distance_axis(subject);
  const int bins = std::clamp(static_cast<int>(subject.trial.decisions.size() / 40), 12, most_bins);
  const auto shares = histograms(subject.trial, across, bins);
  double tallest = 0;
  for (const auto& entry : shares) tallest = std::max(tallest, std::ranges::max(entry.second));
  const Chart chart{chart_area, across,
                    Axis::linear("share of its kind", 0, tallest, Axis::as_percent)};

  std::string svg = chart.grid();
  std::vector<Key> keys;
  for (const auto& [label, heights] : shares) {
    svg += chart.bars(heights, colour_of(label));
    keys.push_back({colour_of(label), plural_of(label)});
  }
  const double x = chart.x(subject.threshold);
  svg += svg_line(x, chart_area.top - 2, x, chart_area.bottom, ink_colour, 1.5, dashed) +
         svg_text(std::min(x, chart_area.right - 10), chart_area.top - 6, "middle", "threshold");
  return figure("Distances", chart_picture("histograms of distances", svg) + legend(keys),
                "Queries left of the threshold are accepted. Where the colours overlap, no "
                "threshold can part them: training has to pull them apart. The furthest 0.5% may "
                "lie beyond the axis.");
}

std::string confusion_matrix(const Subject& subject) {
  const Confusion counts =
      confusion_at(subject.trial.decisions, subject.forgeries, subject.threshold);
  std::string rows = fmt::format(
      "<tr><th></th><th>accepted</th><th>rejected</th></tr>\n<tr><th>{}</th>{}{}</tr>\n",
      plural_of(Label::genuine),
      cell("genuine_accepted", counts.genuine_accepted, counts.recall(), true),
      cell("genuine_rejected", counts.genuine_rejected, counts.frr(), false));
  std::string rates;
  if (subject.forgeries != Label::genuine) {
    rows +=
        fmt::format("<tr><th>{}</th>{}{}</tr>\n", plural_of(subject.forgeries),
                    cell("forged_accepted", counts.forged_accepted, counts.far(), false),
                    cell("forged_rejected", counts.forged_rejected, counts.specificity(), true));
    rates = fmt::format(" Precision is {}, and F1 {}.", percent(counts.precision()),
                        percent(counts.f1()));
  }
  return figure(
      "Confusion matrix", "<table class='matrix'>\n" + rows + "</table>\n",
      "A row is what the query was, and a column the verdict. Each cell counts decisions, "
      "with their share of the row; red ones are mistakes." +
          rates);
}

}  // namespace paraph
