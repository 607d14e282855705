// How unevenly one threshold serves the writers.
#include <algorithm>
#include <map>

#include "models/report/html.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

constexpr size_t most_listed = 12;

struct WriterErrors {
  int writer;
  Confusion counts;

  bool has_genuine() const { return counts.genuine_accepted + counts.genuine_rejected > 0; }
  bool has_forged() const { return counts.forged_accepted + counts.forged_rejected > 0; }
  // The mean of those of the two rates that the writer has.
  double rate() const { return (counts.far() + counts.frr()) / (has_genuine() + has_forged()); }
};

std::vector<WriterErrors> worst_first(const Subject& subject) {
  std::map<int, std::vector<Decision>> decisions_of;
  for (const Decision& decision : subject.trial.decisions) {
    if (decision.label != Label::genuine && decision.label != subject.forgeries) continue;
    decisions_of[decision.writer].push_back(decision);
  }
  std::vector<WriterErrors> writers;
  writers.reserve(decisions_of.size());
  for (const auto& [writer, decisions] : decisions_of) {
    writers.push_back({writer, confusion_at(decisions, subject.forgeries, subject.threshold)});
  }
  std::ranges::stable_sort(writers, std::greater{}, &WriterErrors::rate);
  return writers;
}

std::string every_writer(const std::vector<WriterErrors>& writers) {
  std::vector<double> rates(writers.size());
  std::ranges::transform(writers, rates.begin(), &WriterErrors::rate);
  const Chart chart{chart_area,
                    {counted(std::ssize(writers), "writer") + ", the hardest first", 0, 1},
                    Axis::linear("(FAR + FRR) / 2", 0, rates.front(), Axis::as_percent)};
  return figure("Error per writer",
                chart_picture("error per writer", chart.grid() + chart.bars(rates, "#2b7a8c")),
                "Each step is one writer at the run's threshold. A steep start means that a few "
                "writers cause most mistakes, and that a mean hides them.");
}

std::string bar(bool exists, double rate, Label label) {
  if (!exists) return "<td class='bar'>–</td>";
  return fmt::format("<td class='bar'><i style='width:{:.1f}%;background:{}'></i>{}</td>",
                     60 * rate, colour_of(label), percent(rate));
}

std::string hardest_writers(const Subject& subject, std::span<const WriterErrors> writers) {
  std::string rows =
      "<tr><th>writer</th><th>genuine rejected</th><th>forgeries accepted</th></tr>\n";
  for (const WriterErrors& errors : writers.first(std::min(most_listed, writers.size()))) {
    rows += fmt::format("<tr><td>{}</td>{}{}</tr>\n",
                        name_text(subject.corpus.writers[errors.writer].name),
                        bar(errors.has_genuine(), errors.counts.frr(), Label::genuine),
                        bar(errors.has_forged(), errors.counts.far(), subject.forgeries));
  }
  return figure("The hardest writers", "<table class='rows'>\n" + rows + "</table>\n",
                "A writer whose hand varies much is often rejected. One whose signature is simple "
                "to copy has many forgeries accepted.");
}

}  // namespace

std::string writer_errors(const Subject& subject) {
  const std::vector<WriterErrors> writers = worst_first(subject);
  if (writers.empty()) return "<p>No writer has two genuine signatures to compare.</p>\n";
  return every_writer(writers) + hardest_writers(subject, writers);
}

}  // namespace paraph
