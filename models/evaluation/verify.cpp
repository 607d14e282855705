#include "models/evaluation/verify.h"

#include <algorithm>
#include <utility>

#include "kernels/errors.h"
#include "models/evaluation/loose_samples.h"
#include "models/evaluation/scorer.h"
#include "models/evaluation/trace_kinds.h"

namespace paraph {
namespace {

// Copies of one scan, saved in other ways, would pass for a writer who never varies. That matters
// only to a network that allows for the references' spread.
void drop_near_copies(std::vector<int>& references, const Verifier& verifier, Samples samples) {
  if (verifier.network->usual_spread == 0 || verifier.preprocessing != Preprocessing::clean) return;
  FingerprintIndex kept;
  GreyImage ink = black_image(verifier.height(), verifier.width);
  for (const size_t reference : std::exchange(references, {})) {
    std::ranges::copy(samples.pixels.subspan(reference * ink.pixels.size(), ink.pixels.size()),
                      ink.pixels.begin());
    const Fingerprint fingerprint = fingerprint_of_cleaned(ink);
    if (kept.find(fingerprint)) continue;
    kept.add(fingerprint);
    references.push_back(static_cast<int>(reference));
  }
}

}  // namespace

Verification verify(const Model& model, const std::vector<std::filesystem::path>& references,
                    const std::vector<std::filesystem::path>& queries, const Backend& backend,
                    const Progress& progress) {
  std::vector<std::filesystem::path> files = references;
  files.insert(files.end(), queries.begin(), queries.end());
  const LooseSamples loose(model.verifier, files, progress);
  const auto first_query = static_cast<int>(references.size());
  std::vector<int> used;
  for (int sample = 0; sample < first_query; ++sample) {
    loose.expect_usable(sample);
    // A reference given twice is no more evidence, and must not earn another threshold.
    const auto is_same = [&](int other) { return loose.are_equal(sample, other); };
    if (std::ranges::none_of(used, is_same)) used.push_back(sample);
  }
  if (used.empty()) throw InputError("a verdict needs a reference");
  drop_near_copies(used, model.verifier, loose.samples());

  Verification result{model.threshold_for(static_cast<int>(used.size()))};
  TraceKinds kinds;
  const auto admit = [&](int sample) {
    if (const auto kind = loose.trace_kind(sample)) kinds.admit(files[sample], *kind);
  };
  for (int sample = 0; sample < first_query; ++sample) admit(sample);
  Trial trial{.reference_sets = {used}};
  for (int sample = first_query; sample < std::ssize(files); ++sample) {
    try {
      loose.expect_usable(sample);
      admit(sample);
      used.push_back(sample);
      trial.decisions.push_back({.query = used.back()});
      result.verdicts.push_back({files[sample]});
    } catch (const InputError& error) {
      result.errors.emplace_back(error.what());
    }
  }

  if (!result.verdicts.empty()) result.notes = kinds.notes();

  Parameters parameters = model.parameters_on(backend);
  Scorer scorer(model.verifier, parameters, backend.plan, loose.samples(), used);
  scorer.encode(progress);
  scorer.fill(trial, progress);
  for (size_t index = 0; index < result.verdicts.size(); ++index) {
    Verdict& verdict = result.verdicts[index];
    verdict.distance = trial.decisions[index].distance;
    verdict.is_genuine = verdict.distance <= result.threshold;
  }
  return result;
}

}  // namespace paraph
