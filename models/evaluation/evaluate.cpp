#include "models/evaluation/evaluate.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/errors.h"
#include "models/run/run_folder.h"

namespace paraph {
namespace {

bool has_any(const Corpus& corpus, int writer, const std::set<uint64_t>& hashes) {
  return std::ranges::any_of(samples_of(corpus, {writer}), [&](int sample) {
    return hashes.contains(corpus.samples[sample].hash);
  });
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
  Evaluation result{.corpus = load_corpus(record.data, verifier.preprocessing, verifier.height(),
                                          verifier.width, progress),
                    .writers = {model.writers.train, model.writers.validation},
                    .threshold = model.threshold_for(protocol.references),
                    .caveats = model.caveats()};
  const Corpus& corpus = result.corpus;
  if (corpus.preprocessing != verifier.preprocessing) {
    throw InputError(fmt::format("{}: a table of features, but the run was trained on pen traces",
                                 record.data.at(0).string()));
  }

  std::vector<int> writers;
  for (int writer = 0; writer < std::ssize(corpus.writers); ++writer) {
    if (data.empty() && !has_any(corpus, writer, record.test_samples)) continue;
    if (has_any(corpus, writer, model.seen)) {
      ++result.writers_seen;
      continue;
    }
    writers.push_back(writer);
    result.writers.test.push_back(corpus.writers[writer].name);
  }
  const std::string where = record.data.at(0).string();
  if (data.empty() && hashes_of(corpus, writers) != record.test_samples) {
    throw InputError(fmt::format(
        "{}: the run's test writers have changed there; name the data to score all unseen writers",
        where));
  }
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
