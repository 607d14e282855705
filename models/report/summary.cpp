// The page's opening, which says what it shows.
#include <set>

#include "models/report/html.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

std::string writers_text(const Subject& subject) {
  std::set<int> writers;
  for (const Decision& decision : subject.trial.decisions) writers.insert(decision.writer);
  const int64_t count = std::ssize(writers);
  switch (subject.writers) {
    case Subject::Writers::validation:
      return fmt::format(
          "its <b>{}</b>. They chose the checkpoint and the threshold, so these figures flatter. "
          "The test writers stay unseen until <code>paraph eval</code>, which replaces this page.",
          counted(count, "validation writer"));
    case Subject::Writers::test:
      return fmt::format("its <b>{}</b>, who had no say in the weights or the threshold.",
                         counted(count, "test writer"));
    default:
      return fmt::format(
          "<b>{}</b> of the data given to <code>paraph eval</code>. The run neither trained nor "
          "validated on them.",
          counted(count, "unseen writer"));
  }
}

std::string protocol_text(const Subject& subject) {
  const int64_t references = std::ssize(subject.trial.reference_sets.at(0));
  std::string text = fmt::format(
      "Each decision compares a query with {}{}, and accepts it if the {}distance is at most the "
      "threshold.",
      subject.first_references ? "the writer's first " : "",
      counted(references, "genuine reference"), references > 1 ? "mean " : "");
  if (subject.model.verifier.head != Head::none) {
    text += " Here the distance is what the network's head gives for the pair.";
  }
  if (subject.query_change != QueryChange::none) {
    text += fmt::format(" <b>Each query was {} first</b>; the pictures show it unchanged.",
                        subject.query_change == QueryChange::rotate ? "turned by 90 degrees"
                        : subject.query_change == QueryChange::flip ? "mirrored"
                                                                    : "zoomed");
  }
  return text +
         " A skilled forgery imitates the writer, and a random one is another writer's own "
         "signature.";
}

std::string card(std::string_view name, std::string_view value, std::string_view remark) {
  return fmt::format("<div>{}<b>{}</b><small>{}</small></div>\n", name, value, remark);
}

std::string cards(const Subject& subject) {
  const Confusion counts =
      confusion_at(subject.trial.decisions, subject.forgeries, subject.threshold);
  std::string html;
  if (const auto scores = subject.scores_against(subject.forgeries)) {
    std::string remark = "against " + plural_of(subject.forgeries);
    if (const auto& interval = scores->eer_interval) {
      remark +=
          fmt::format("; 95% interval {} to {}", percent(interval->low), percent(interval->high));
    }
    html = card("Equal error rate", percent(scores->separation.eer), remark) +
           card("Accuracy", percent(counts.accuracy()), "1 − (FAR + FRR) / 2") +
           card("FAR", percent(counts.far()), plural_of(subject.forgeries) + " accepted");
  }
  return "<div class='cards'>\n" + html +
         card("FRR", percent(counts.frr()), "genuine signatures rejected") +
         card("Threshold", fmt::format("{:.4f}", subject.threshold), "set on validation writers") +
         "</div>\n";
}

std::string notice(std::string_view html) {
  return fmt::format("<p class='notice'>{}</p>\n", html);
}

}  // namespace

std::string summary(const Subject& subject) {
  std::string html = fmt::format(
      "<p id='writers-shown'>This page shows <b>{}</b> on {}</p>\n<p>{}</p>\n",
      subject.model.verifier.network->name, writers_text(subject), protocol_text(subject));
  html += cards(subject);
  for (const std::string& caveat : subject.model.caveats()) {
    html += notice("Note that " + escaped(caveat) + ".");
  }
  return html + notice(
                    "This file holds pictures of signatures and the names of their writers. Share "
                    "it only with those who may see the data.");
}

}  // namespace paraph
