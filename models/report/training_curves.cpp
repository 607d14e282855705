// The loss and the validation EER, from metrics.csv.
#include <algorithm>

#include "models/data/text_table.h"
#include "models/report/html.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

using Points = std::vector<Chart::Point>;

Points column_by_step(const std::filesystem::path& metrics, std::string_view name) {
  TextTable table(metrics);
  if (!table.find_header({{"step"}, {name}})) return {};
  Points points;
  while (table.next_row()) {
    const auto step = parse_number(table.text(table.column({"step"}).value()));
    const auto value = parse_number(table.text(table.column({name}).value()));
    if (step && value && *step > 0) points.push_back({*step, *value});
  }
  return points;
}

Chart chart_for(const Points& points, std::string title, const Axis::Labeller& label) {
  constexpr double fewest_steps = 5;  // so that no tick falls between two steps
  const double most = std::ranges::max(points, {}, &Chart::Point::y).y;
  return {chart_area, Axis::linear("step", 0, std::max(points.back().x, fewest_steps)),
          Axis::linear(std::move(title), 0, most, label)};
}

std::string dotted_curve(const Chart& chart, const Points& points, std::string_view colour) {
  std::string svg = chart.grid() + chart.curve(points, colour);
  for (const Chart::Point& point : points) svg += chart.disc(point, 3.5, colour);
  return svg;
}

}  // namespace

std::string training_curves(const Subject& subject) {
  const std::filesystem::path metrics = RunFiles(subject.run).metrics;
  if (!is_regular_file(metrics)) return "<p>This model has no metrics.csv to draw.</p>\n";
  const Points losses = column_by_step(metrics, "loss");
  const Points errors = column_by_step(metrics, "validation_eer");
  if (losses.empty() || errors.empty()) {
    return "<p>No training step is recorded, so there are no curves to draw.</p>\n";
  }

  const Chart loss_chart = chart_for(losses, "loss", Axis::as_number);
  const Chart error_chart = chart_for(errors, "equal error rate", Axis::as_percent);
  const Chart::Point kept =
      *std::ranges::min_element(errors.rbegin(), errors.rend(), {}, &Chart::Point::y);
  return figure("Loss", chart_picture("loss by step", dotted_curve(loss_chart, losses, ink_colour)),
                "What the optimizer lowers, on batches of training writers. Each dot is a mean "
                "since the dot before. It should fall, and then level off.") +
         figure("Validation",
                chart_picture("validation EER by step",
                              dotted_curve(error_chart, errors, colour_of(Label::genuine)) +
                                  error_chart.disc(kept, 6.5, ink_colour)),
                fmt::format("Error on writers that the optimizer never sees. If it rises while the "
                            "loss falls, the network is overfitting. The black dot is the "
                            "checkpoint that was kept: step {}, with {}.",
                            kept.x, percent(kept.y)));
}

}  // namespace paraph
