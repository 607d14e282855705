// The forgeries that came nearest and the genuine signatures that lay furthest, as pictures.
#include <algorithm>
#include <map>

#include "models/report/html.h"
#include "models/report/pictures.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

constexpr size_t most_shown = 4;

// One for each writer, or a single odd scan would fill the list.
std::vector<Decision> worst_of(const Trial& trial, Label label) {
  const auto badness = [&](const Decision& decision) {
    return label == Label::genuine ? decision.distance : -decision.distance;
  };
  std::map<int, Decision> worst_by_writer;
  for (const Decision& decision : trial.decisions) {
    if (decision.label != label) continue;
    Decision& worst = worst_by_writer.try_emplace(decision.writer, decision).first->second;
    if (badness(decision) > badness(worst)) worst = decision;
  }
  std::vector<Decision> worst;
  worst.reserve(worst_by_writer.size());
  for (const auto& entry : worst_by_writer) worst.push_back(entry.second);
  std::ranges::stable_sort(worst, std::greater{}, badness);
  worst.resize(std::min(most_shown, worst.size()));
  return worst;
}

std::string pair_of(const Subject& subject, const Decision& decision) {
  const auto tile_of = [&](int sample, std::string_view role) {
    const std::string file = subject.corpus.samples[sample].path.filename();
    return tile(sample_picture(subject.model.verifier, subject.corpus, sample),
                fmt::format("{}: {}", role, name_text(file)));
  };
  const std::vector<int>& references = subject.trial.reference_sets[decision.reference_set];
  const bool is_genuine = decision.label == Label::genuine;
  const bool accepted = decision.distance <= subject.threshold;
  const bool is_right = accepted == is_genuine;
  return fmt::format("<p class='verdict {}'>{}: {} {}, at {:.4f}</p>\n",
                     is_right ? "right" : "wrong",
                     name_text(subject.corpus.writers[decision.writer].name),
                     is_right ? "rightly" : "wrongly", accepted ? "accepted" : "rejected",
                     decision.distance) +
         tiles(tile_of(references.at(0), references.size() > 1 ? "first reference" : "reference") +
               tile_of(decision.query, is_genuine ? "genuine" : "forgery"));
}

std::string column(const Subject& subject, Label label, std::string_view title,
                   std::string_view how_to_read) {
  std::string pairs;
  for (const Decision& decision : worst_of(subject.trial, label))
    pairs += pair_of(subject, decision);
  return pairs.empty() ? "" : figure(title, pairs, how_to_read);
}

}  // namespace

std::string worst_mistakes(const Subject& subject) {
  const Preprocessing preprocessing = subject.model.verifier.preprocessing;
  std::string html = fmt::format(
      "<p>Each pair is one writer's worst. {}</p>\n",
      takes_scans(preprocessing)    ? "The scans are shown as the network sees them."
      : takes_traces(preprocessing) ? "A dot marks where the pen started. Speed and pressure "
                                      "count too, and a drawing does not show them."
                                    : "Each signature is drawn as its standardised features.");
  if (subject.forgeries != Label::genuine) {
    html += column(subject, subject.forgeries, "The nearest " + plural_of(subject.forgeries),
                   "The network found these most alike. Could you tell the forgery? If it is plain "
                   "to you, the network misses what you see.");
  }
  return html + column(subject, Label::genuine, "The furthest genuine pairs",
                       "One person wrote both. Look for a change of style, a faulty recording, or "
                       "a file under the wrong writer.");
}

}  // namespace paraph
