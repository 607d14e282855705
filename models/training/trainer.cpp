#include "models/training/trainer.h"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <utility>

#include "kernels/errors.h"
#include "models/evaluation/metrics.h"
#include "models/run/json_text.h"

namespace paraph {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Validation, step, images, seconds, learning_rate, loss, eer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trainer::State, step, seconds, validated_at, loss_sum, losses,
                                   learning_rate, validations_without_gain, stalls, best_eer,
                                   thresholds, history)

namespace {

// Between polls the host runs ahead of the device, and a GPU never waits for it.
constexpr int steps_between_polls = 16;
constexpr int calibrated_reference_counts[] = {1, 2, 3, 5, 8, 12};

const Split& checked(const Corpus& corpus, const Split& split) {
  const Trial trial = list_decisions(corpus, split.validation, {});
  if (!separation(trial.decisions, Label::skilled)) {
    throw InputError(
        "the validation writers need two genuine signatures and a forgery to set a threshold");
  }
  return split;
}

std::optional<Separation> separation_with(int references, const Corpus& corpus,
                                          const std::vector<int>& writers,
                                          const SampleDistance& distance) {
  Trial trial = list_decisions(corpus, writers, {.references = references});
  fill_distances(trial, distance);
  return separation(trial.decisions, Label::skilled);
}

std::vector<std::string> names_of(const Corpus& corpus, const std::vector<int>& writers) {
  std::vector<std::string> names;
  names.reserve(writers.size());
  for (const int writer : writers) names.push_back(corpus.writers[writer].name);
  return names;
}

}  // namespace

Trainer::Trainer(const Network& network, const Recipe& recipe, const Backend& backend,
                 const Corpus& corpus, const Split& split, uint64_t seed)
    : recipe_(recipe),
      embedder_(Embedder::of(network, recipe)),
      corpus_(corpus),
      split_(checked(corpus, split)),
      sampler_(make_sampler(corpus, split.train, recipe, seed)),
      total_steps_(recipe.budget.steps >= 0 ? recipe.budget.steps
                                            : std::llround(std::ceil(recipe.budget.epochs *
                                                                     sampler_->steps_per_epoch()))),
      step_(network, recipe, backend, images_of(corpus), sampler_->batch(0), seed),
      validator_(embedder_, step_.parameters(), backend.plan, images_of(corpus),
                 samples_of(corpus, split.validation)),
      best_(backend.device, wide(backend.precision)) {
  best_.copy_from(step_.parameters());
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
    return std::floor(progress * recipe_.validations + 1e-9);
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
  step_.prepare(sampler_->batch(state_.step), state_.step, state_.learning_rate);
  step_.run();
  ++state_.step;
}

void Trainer::poll() {
  const float loss = step_.loss();
  if (step_.optimizer().has_diverged() || !std::isfinite(loss)) {
    throw std::runtime_error(fmt::format(
        "training diverged by step {}: the loss or a gradient is not finite", state_.step));
  }
  state_.loss_sum += loss;
  ++state_.losses;
}

Validation Trainer::validate() {
  const SampleDistance distance = validator_.encode();
  const double eer = separation_with(1, corpus_, split_.validation, distance).value().eer;
  if (eer <= state_.best_eer) {
    best_.copy_from(step_.parameters());
    for (const int references : calibrated_reference_counts) {
      if (const auto found = separation_with(references, corpus_, split_.validation, distance)) {
        state_.thresholds[references] = found->best_threshold;
      }
    }
  }
  state_.validations_without_gain = eer < state_.best_eer ? 0 : state_.validations_without_gain + 1;
  state_.best_eer = std::min(eer, state_.best_eer);
  if (state_.validations_without_gain == recipe_.schedule.patience) {
    state_.validations_without_gain = 0;
    ++state_.stalls;
  }
  const double loss =
      std::exchange(state_.loss_sum, 0) / std::max(std::exchange(state_.losses, 0), 1);
  return {.step = state_.step,
          .images = state_.step * step_.input().shape()[0],
          .learning_rate = state_.learning_rate,
          .loss = loss,
          .eer = eer};
}

Model Trainer::best_model() const {
  Model model{embedder_,
              best_.save(),
              state_.thresholds,
              {names_of(corpus_, split_.train), names_of(corpus_, split_.validation),
               names_of(corpus_, split_.test)}};
  for (const auto* writers : {&split_.train, &split_.validation}) {
    for (const int sample : samples_of(corpus_, *writers)) {
      model.seen.insert(corpus_.samples[sample].hash);
    }
  }
  return model;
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
  state_ = nlohmann::json::parse(checkpoint.metadata.at("state"));
}

}  // namespace paraph
