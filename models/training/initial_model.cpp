#include "models/training/initial_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/device/device.h"
#include "kernels/errors.h"
#include "models/data/tables.h"

namespace paraph {

std::string_view recipe_name_like(const Verifier& verifier) {
  std::vector<Recipe> recipes = verifier.network->recipes;
  std::stable_partition(recipes.begin(), recipes.end(),
                        [](const Recipe& one) { return one.name == "best"; });
  for (const Recipe& recipe : recipes) {
    const bool reads_alike =
        is_one_row(verifier.preprocessing) || recipe.preprocessing == verifier.preprocessing;
    if (reads_alike && recipe.unit_embeddings == verifier.unit_embeddings) return recipe.name;
  }
  throw InputError(fmt::format("--init: no recipe of {} reads its input so; name one with --recipe",
                               verifier.network->name));
}

Study study_keeping(const Verifier& verifier, const Recipe& recipe, Study study) {
  if (!study.head) study.head = verifier.head;
  const bool has_pair_loss =
      study.loss.value_or(recipe.loss) != Loss::cross_entropy && study.head != Head::classifier;
  if (!study.distance && has_pair_loss) study.distance = verifier.metric;
  return study;
}

void expect_fit(const Model& initial, const Verifier& verifier) {
  if (initial.verifier.network != nullptr) {
    expect_features("--init", verifier.feature_names, initial.verifier.feature_names);
  }
  const auto refuse = [&](std::string_view cause) {
    return InputError(
        fmt::format("--init: not the f32 weights of this {}: {}", verifier.network->name, cause));
  };
  Parameters parameters(cpu_device(), DType::f32);
  verifier.declare(parameters);
  try {
    parameters.load(initial.weights);
  } catch (const InputError& error) {
    throw refuse(error.what());
  }
  for (const auto& [name, tensor] : initial.weights) {
    if (std::ranges::count(parameters.all(), name, &Parameter::name) == 0) {
      throw refuse(fmt::format("it has no place for the tensor {}", name));
    }
    if (!std::ranges::all_of(tensor.values(), [](float value) { return std::isfinite(value); })) {
      throw refuse(fmt::format("the tensor {} is not finite", name));
    }
  }
}

void inherit_history(const Model& initial, Model& model) {
  model.trained_elsewhere = initial.trained_elsewhere;
  model.seen.insert(initial.seen.begin(), initial.seen.end());
}

std::vector<std::string> notes_on(const Model& initial, const Corpus& corpus, const Split& split) {
  std::vector<std::string> notes;
  if (initial.trained_elsewhere) notes.emplace_back(trained_elsewhere_caveat);
  const auto is_seen = [&](int writer) {
    return std::ranges::any_of(hashes_of(corpus, {writer}),
                               [&](uint64_t hash) { return initial.seen.contains(hash); });
  };
  const auto was_trained_on = [&](int writer) {
    return is_seen(writer) &&
           std::ranges::count(initial.writers.validation, corpus.writers[writer].name) == 0;
  };
  if (const auto count = std::ranges::count_if(split.validation, was_trained_on); count > 0) {
    notes.push_back(fmt::format(
        "the initial weights were trained on {} of the validation writers, which makes the "
        "threshold too strict: use their own split",
        count));
  }
  if (const auto count = std::ranges::count_if(split.test, is_seen); count > 0) {
    notes.push_back(fmt::format(
        "the initial weights have seen {} of the test writers, whom `eval` will leave out", count));
  }
  return notes;
}

}  // namespace paraph
