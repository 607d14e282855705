#include "models/evaluation/evaluate.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "kernels/errors.h"
#include "models/data/listing.h"
#include "models/data/tables.h"
#include "models/run/run_folder.h"

namespace paraph {
namespace {

// By content: equal to what the run saw, or the same signature saved in another way.
std::vector<bool> writers_seen_by(const Model& model, const std::filesystem::path& run,
                                  const Corpus& corpus) {
  FingerprintIndex fingerprints;
  for (const Fingerprint& fingerprint : load_fingerprints(run)) fingerprints.add(fingerprint);
  std::vector<bool> seen(corpus.writers.size());
  const auto look_at = [&](const Sample& sample) {
    seen[sample.writer] = seen[sample.writer] || model.seen.contains(sample.hash) ||
                          fingerprints.find(sample.fingerprint);
  };
  std::ranges::for_each(corpus.samples, look_at);
  // A dropped forgery may be anyone's signature, but a dropped genuine one still tells who this is.
  for (const Sample& sample : corpus.dropped_copies) {
    if (!sample.forged) look_at(sample);
  }
  return seen;
}

struct ChosenWriters {
  Corpus corpus;
  std::vector<int> writers;
};

Corpus list_for(const Verifier& verifier, const std::vector<std::filesystem::path>& data,
                ListingRules rules = ListingRules::current) {
  Corpus listed = list_corpus(data, verifier.preprocessing, verifier.width, rules);
  if (listed.preprocessing != verifier.preprocessing) {
    throw InputError(fmt::format("{}: a table of features, but the run was trained on pen traces",
                                 data.at(0).string()));
  }
  expect_features(data.at(0), listed.feature_names, verifier.feature_names);
  return listed;
}

ChosenWriters read_all_writers(const Verifier& verifier,
                               const std::vector<std::filesystem::path>& data,
                               const Progress& progress) {
  ChosenWriters chosen{
      read_whole_corpus(list_for(verifier, data), data.at(0), verifier.height(), progress)};
  chosen.writers.resize(chosen.corpus.writers.size());
  std::iota(chosen.writers.begin(), chosen.writers.end(), 0);
  return chosen;
}

// Names say whom to read, and content decides. All are read only if names do not lead to the test
// signatures: when folders were renamed, or writers share signatures with others.
ChosenWriters read_test_writers(const Model& model, const RunRecord& record,
                                const Progress& progress) {
  const Corpus listed = list_for(model.verifier, record.data, listing_rules_in(record.settings));
  const std::set<std::string> names(model.writers.test.begin(), model.writers.test.end());
  for (const bool by_name : {true, false}) {
    const Corpus part = listed_part(
        listed, [&](const Writer& writer) { return !by_name || names.contains(writer.name); });
    if (part.samples.empty()) continue;
    ChosenWriters chosen{read_corpus(part, model.verifier.height(), progress)};
    for (int writer = 0; writer < std::ssize(chosen.corpus.writers); ++writer) {
      const auto is_tested = [&](uint64_t hash) { return record.test_samples.contains(hash); };
      if (std::ranges::any_of(hashes_of(chosen.corpus, {writer}), is_tested)) {
        chosen.writers.push_back(writer);
      }
    }
    if (hashes_of(chosen.corpus, chosen.writers) == record.test_samples) return chosen;
  }
  throw InputError(fmt::format(
      "{}: the run's test writers have changed there; name the data to score all unseen writers",
      record.data.at(0).string()));
}

RunRecord record_with_test_writers(const std::filesystem::path& run) {
  if (!is_directory(run)) {
    throw InputError(fmt::format(
        "{}: a model alone does not know where its test writers are; name the data", run.string()));
  }
  RunRecord record = load_record(RunFiles(run));
  if (record.test_samples.empty()) {
    throw InputError(
        fmt::format("{}: its split has no test writers; name other data", run.string()));
  }
  for (const auto& root : record.data) {
    if (!exists(root)) {
      throw InputError(
          fmt::format("{}: the run's data is no longer there; name its new place", root.string()));
    }
  }
  return record;
}

}  // namespace

std::optional<Scores> scores_against(Label forgeries, const Trial& trial, float threshold) {
  const auto found = separation(trial.decisions, forgeries);
  if (!found) return std::nullopt;
  return Scores{*found, eer_interval(trial.decisions, forgeries, 0),
                confusion_at(trial.decisions, forgeries, threshold),
                confusion_at(trial.decisions, forgeries, found->best_threshold).accuracy()};
}

Evaluation evaluate(const EvaluationRequest& request, const Backend& backend,
                    const Progress& progress) {
  const std::filesystem::path& run = request.run;
  const std::vector<std::filesystem::path>& data = request.data;
  const Protocol& protocol = request.protocol;
  const Model model = load_model(run);
  const Verifier& verifier = model.verifier;
  const RunRecord record = data.empty() ? record_with_test_writers(run) : RunRecord{data};
  ChosenWriters chosen = data.empty() ? read_test_writers(model, record, progress)
                                      : read_all_writers(verifier, data, progress);
  Evaluation result{.corpus = std::move(chosen.corpus),
                    .writers = {model.writers.train, model.writers.validation},
                    .threshold = model.threshold_for(protocol.references),
                    .caveats = model.caveats()};
  if (verifier.preprocessing != Preprocessing::feature_table &&
      !exists(RunFiles(run).fingerprints)) {
    result.caveats.emplace_back(
        "without its run's fingerprints.txt, a model knows only exact copies of what it has seen, "
        "and not those that were saved again");
  }
  const Corpus& corpus = result.corpus;
  const std::vector<bool> seen = writers_seen_by(model, run, corpus);
  std::vector<int>& writers = chosen.writers;
  result.writers_seen =
      static_cast<int>(std::erase_if(writers, [&](int writer) { return seen[writer]; }));
  for (const int writer : writers) result.writers.test.push_back(corpus.writers[writer].name);
  const std::string where = record.data.at(0).string();
  if (writers.empty()) {
    throw InputError(fmt::format("{}: the run trained or validated on every writer there", where));
  }
  result.trial = list_decisions(corpus, writers, protocol);
  if (result.trial.decisions.empty()) {
    throw InputError(fmt::format("--references {}: no writer has more genuine signatures than that",
                                 protocol.references));
  }

  Parameters parameters = model.parameters_on(backend);
  Scorer scorer(verifier, parameters, backend.plan, Samples::of(corpus),
                samples_of(corpus, writers), request.query_change);
  scorer.encode(progress);
  scorer.fill(result.trial, progress);

  result.skilled = scores_against(Label::skilled, result.trial, result.threshold);
  result.random = scores_against(Label::random, result.trial, result.threshold);
  result.genuine_only = confusion_at(result.trial.decisions, Label::genuine, result.threshold);
  return result;
}

}  // namespace paraph
