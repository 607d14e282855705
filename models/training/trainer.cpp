#include "models/training/trainer.h"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <utility>

#include "kernels/batch_norm/batch_norm.h"
#include "kernels/errors.h"
#include "models/evaluation/metrics.h"
#include "models/run/json_text.h"
#include "models/training/initial_model.h"

namespace paraph {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Validation, step, images, seconds, learning_rate, loss, eer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trainer::State, step, seconds, validated_at, loss_sum, losses,
                                   learning_rate, validations_without_gain, stalls, best_eer,
                                   thresholds, history)

namespace {

// Between polls the host runs ahead of the device, and a GPU never waits for it.
constexpr int steps_between_polls = 16;
constexpr int calibrated_reference_counts[] = {1, 2, 3, 5, 8, 12};

// Encodings that differ by under this share of their size are one point.
constexpr float collapsed_spread = 1e-5F;
// A head may give all pairs one score at first, when its logits are smaller than their rounding.
constexpr int steps_for_a_head_to_wake = 200;

Label validation_forgeries(const Corpus& corpus, const Split& split) {
  if (const auto forgeries = forgeries_among(corpus, split.validation)) return *forgeries;
  throw InputError(
      "the validation writers need two genuine signatures, and a forgery or a second writer, to "
      "set a threshold");
}

Verifier verifier_for(const Network& network, const Recipe& recipe, const Corpus& corpus,
                      const Split& split, const Model* initial) {
  Verifier verifier = Verifier::of(network, recipe);
  verifier.preprocessing = corpus.preprocessing;
  verifier.width = corpus.width;
  verifier.feature_names = corpus.feature_names;
  verifier.standardization = Standardization::of(corpus, split.train);
  if (initial == nullptr) return verifier;
  expect_fit(*initial, verifier);
  // The weights were learned for features on this scale.
  if (initial->verifier.network != nullptr &&
      initial->verifier.preprocessing == corpus.preprocessing)
    verifier.standardization = initial->verifier.standardization;
  return verifier;
}

void scale_running_statistics(const Parameters& parameters, double factor) {
  for (const Parameter& parameter : parameters.all()) {
    if (parameter.is_trainable()) continue;
    std::vector<float> values = parameter.value.read();
    for (float& value : values) value *= static_cast<float>(factor);
    parameter.value.write(values);
  }
}

std::vector<std::string> names_of(const Corpus& corpus, const std::vector<int>& writers) {
  std::vector<std::string> names;
  names.reserve(writers.size());
  for (const int writer : writers) names.push_back(corpus.writers[writer].name);
  return names;
}

}  // namespace

Trainer::Trainer(const Network& network, const Recipe& recipe, const Backend& backend,
                 const Corpus& corpus, const Split& split, uint64_t seed, const Model* initial)
    : recipe_(recipe),
      initial_(initial),
      verifier_(verifier_for(network, recipe, corpus, split, initial)),
      corpus_(corpus),
      split_(split),
      forgeries_(validation_forgeries(corpus, split)),
      sampler_(make_sampler(corpus, split.train, recipe, seed)),
      total_steps_(recipe.budget.steps >= 0 ? recipe.budget.steps
                                            : std::llround(std::ceil(recipe.budget.epochs *
                                                                     sampler_->steps_per_epoch()))),
      step_(verifier_, recipe, backend, Samples::of(corpus), sampler_->batch(0), seed),
      validator_(verifier_, step_.parameters(), backend.plan, Samples::of(corpus),
                 samples_of(corpus, split.validation)),
      best_(backend.device, wide(backend.precision)) {
  if (initial != nullptr) step_.parameters().load(initial->weights);
  best_.copy_from(step_.parameters());
  const auto has_forgeries = [&](int writer) { return !corpus.writers[writer].forged.empty(); };
  if (recipe.head == Head::classifier && !std::ranges::all_of(split.train, has_forgeries)) {
    throw InputError("--head classifier needs forgeries of every training writer");
  }
}

double Trainer::progress_at(double steps) const {
  if (recipe_.budget.minutes > 0)
    return std::min(state_.seconds / 60 / recipe_.budget.minutes, 1.0);
  return total_steps_ == 0 ? 1 : steps / static_cast<double>(total_steps_);
}

double Trainer::progress() const { return progress_at(static_cast<double>(state_.step)); }

std::optional<Validation> Trainer::advance() {
  auto clock = std::chrono::steady_clock::now();
  const auto count_time = [&] {
    const auto before = std::exchange(clock, std::chrono::steady_clock::now());
    state_.seconds += std::chrono::duration<double>(clock - before).count();
  };
  if (progress() < 1) train_one_step();
  count_time();

  const auto validations_by = [&](double progress) {
    return std::floor(progress * recipe_.budget.validations + 1e-9);
  };
  const bool is_due = validations_by(progress()) > validations_by(state_.validated_at);
  if (state_.step > 0 && (is_due || state_.step % steps_between_polls == 0)) poll();
  if (!is_due) {
    count_time();
    return std::nullopt;
  }
  state_.validated_at = progress();
  Validation validation = validate();
  count_time();
  validation.seconds = state_.seconds;
  return state_.history.emplace_back(validation);
}

void Trainer::train_one_step() {
  // The rate at the middle of the step, so that the first and last steps move too.
  state_.learning_rate =
      recipe_.schedule.rate_at(progress_at(static_cast<double>(state_.step) + 0.5), state_.stalls);
  // Batch norm's running statistics start from the first batch's. A variance that started from one
  // would drown that of faint ink, and spoil validation for some 70 steps.
  const bool is_first = state_.step == 0 && initial_ == nullptr;
  if (is_first) scale_running_statistics(step_.parameters(), 0);
  step_.prepare(sampler_->batch(state_.step), state_.step, state_.learning_rate);
  step_.run();
  if (is_first) scale_running_statistics(step_.parameters(), 1 / batch_norm_momentum);
  ++state_.step;
}

void Trainer::fail(std::string_view symptom) const {
  throw TrainingFailed(
      fmt::format("training stopped at step {}: {}. The likely cause is too high a --learning-rate "
                  "({:.2g}){}. {}",
                  state_.step, symptom, recipe_.schedule.rate,
                  recipe_.pair_loss.mining == Mining::hard ? " or --mining hard" : "",
                  state_.history.empty() ? "No weights had been validated yet"
                                         : "The weights that validated best are kept"));
}

void Trainer::expect_no_collapse(const Trial& trial) const {
  if (state_.step > 0 && validator_.spread() < collapsed_spread) {
    fail("the embedding has collapsed to one point");
  }
  const auto [nearest, furthest] = std::ranges::minmax(trial.decisions, {}, &Decision::distance);
  if (state_.step >= steps_for_a_head_to_wake && nearest.distance == furthest.distance) {
    fail("the head has collapsed, and scores all pairs alike");
  }
}

void Trainer::poll() {
  const float loss = step_.loss();
  if (step_.optimizer().has_diverged() || !std::isfinite(loss)) {
    fail("the loss or a gradient is not finite");
  }
  state_.loss_sum += loss;
  ++state_.losses;
}

Trial Trainer::validation_trial(int references) {
  Trial trial = list_decisions(corpus_, split_.validation, {.references = references});
  std::erase_if(trial.decisions, [&](const Decision& decision) {
    return decision.label != Label::genuine && decision.label != forgeries_;
  });
  try {
    validator_.fill(trial);
  } catch (const NotFiniteDistance&) {
    fail("the network's output is not finite");
  }
  return trial;
}

Validation Trainer::validate() {
  validator_.encode();
  const Trial trial = validation_trial(1);
  expect_no_collapse(trial);
  const double eer = separation(trial.decisions, forgeries_).value().eer;
  if (eer <= state_.best_eer) {
    std::map<int, float> thresholds;
    for (const int references : calibrated_reference_counts) {
      const auto found = separation(validation_trial(references).decisions, forgeries_);
      if (found) thresholds[references] = found->best_threshold;
    }
    state_.thresholds = thresholds;
    best_trial_ = trial;
    best_.copy_from(step_.parameters());
  }
  const int stale = eer < state_.best_eer ? 0 : state_.validations_without_gain + 1;
  state_.validations_without_gain = stale;
  state_.best_eer = std::min(eer, state_.best_eer);
  if (stale > 0 && stale % recipe_.schedule.patience == 0) ++state_.stalls;
  if (stale > 0 && stale == recipe_.budget.patience) state_.validated_at = 1;
  const double loss =
      std::exchange(state_.loss_sum, 0) / std::max(std::exchange(state_.losses, 0), 1);
  return {.step = state_.step,
          .images = state_.step * step_.input().shape()[0],
          .learning_rate = state_.learning_rate,
          .loss = loss,
          .eer = eer};
}

Model Trainer::best_model() const {
  Model model{verifier_,
              best_.save(),
              state_.thresholds,
              {names_of(corpus_, split_.train), names_of(corpus_, split_.validation),
               names_of(corpus_, split_.test)}};
  model.is_finished = is_finished();
  model.calibrated_on_forgeries = forgeries_ == Label::skilled;
  model.seen = hashes_of(corpus_, split_.train);
  model.seen.merge(hashes_of(corpus_, split_.validation));
  if (initial_ != nullptr) inherit_history(*initial_, model);
  return model;
}

Trial Trainer::best_trial() {
  if (best_trial_) return *best_trial_;
  // Not a copy: the best weights have no rounded twins, and those of a bf16 step need theirs.
  step_.parameters().load(best_.save());
  validator_.encode();
  return validation_trial(1);
}

Safetensors Trainer::checkpoint() {
  if (step_.optimizer().has_diverged()) poll();
  Safetensors content{step_.parameters().save(), {{"state", json_text(state_)}}};
  content.tensors.merge(best_.save("best."));
  content.tensors.merge(step_.optimizer().save());
  return content;
}

void Trainer::restore(const Safetensors& checkpoint) {
  step_.parameters().load(checkpoint.tensors);
  best_.load(checkpoint.tensors, "best.");
  step_.optimizer().load(checkpoint.tensors);
  const auto state = checkpoint.metadata.find("state");
  try {
    state_ = nlohmann::json::parse(state == checkpoint.metadata.end() ? "" : state->second);
  } catch (const nlohmann::json::exception&) {
    throw InputError("the trainer's state is missing or damaged");
  }
}

}  // namespace paraph
