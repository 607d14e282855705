// The inverse of `settings_of` and of `record_of`. Numbers are stored with
// as many digits as bring them back exactly.
#include "models/training/stored_request.h"

#include <fmt/core.h>

#include <charconv>

#include "kernels/errors.h"
#include "models/nets/names.h"

namespace paraph {
namespace {

class StoredSettings {
 public:
  explicit StoredSettings(const RunRecord& record) : settings_(record.settings) {}

  const std::string& text(const std::string& name) const {
    const auto found = settings_.find(name);
    if (found == settings_.end()) throw InputError(fmt::format("it has no '{}'", name));
    return found->second;
  }

  bool says(const std::string& name, std::string_view words) const {
    return text(name).find(words) != std::string::npos;
  }

  template <class Choice>
  Choice choice(const std::string& name, const Names<Choice>& names) const {
    return choice_in(names, text(name).substr(0, text(name).find(',')), name);
  }

  // Reads the numbers that stand among a setting's words, in order.
  template <class... Numbers>
  void read(const std::string& name, Numbers&... numbers) const {
    std::string_view rest = text(name);
    const auto read_next = [&](auto& number) {
      rest.remove_prefix(std::min(rest.find_first_of("-0123456789"), rest.size()));
      const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
      if (error != std::errc{}) throw InputError(fmt::format("its '{}' is damaged", name));
      rest.remove_prefix(stop - rest.data());
    };
    (read_next(numbers), ...);
  }

  template <class... Numbers>
  void read_warp(const std::string& name, WarpLimits& warp, Numbers&... others) const {
    read(name, warp.rotation, warp.shear, warp.stretch, warp.shift, warp.bend, others...);
  }

 private:
  const Settings& settings_;
};

decltype(Recipe::batches) batches_of(const StoredSettings& stored) {
  if (stored.says("batch", "list")) {
    ListBatches list{};
    stored.read("batch", list.size, list.genuine_pairs_per_writer, list.forged_pairs_per_writer);
    return list;
  }
  WriterBatches batch{};
  stored.read("batch", batch.writers, batch.genuine, batch.forged, batch.random_forgery_share);
  return batch;
}

Budget budget_of(const StoredSettings& stored) {
  Budget budget;
  if (stored.says("budget", "steps")) {
    stored.read("budget", budget.steps, budget.validations, budget.patience);
  } else {
    stored.read("budget", stored.says("budget", "epochs") ? budget.epochs : budget.minutes,
                budget.validations, budget.patience);
  }
  return budget;
}

Recipe recipe_of(const Network& network, const StoredSettings& stored) {
  Recipe recipe = network.recipe(stored.text("recipe"));
  recipe.preprocessing = parse_preprocessing(stored.text("preprocessing"));
  recipe.unit_embeddings = stored.says("unit-embeddings", "true");
  recipe.dropout = stored.says("dropout", "true");
  recipe.head = stored.choice("head", head_names);
  recipe.loss = stored.choice("loss", loss_names);
  PairLossSettings& pair_loss = recipe.pair_loss;
  pair_loss.metric = stored.choice("distance", metric_names);
  pair_loss.squared = stored.says("distance", "squared");
  pair_loss.mining = stored.choice("mining", mining_names);
  stored.read("margin", pair_loss.margins.forged);
  stored.read("genuine-margin", pair_loss.margins.genuine);
  recipe.batches = batches_of(stored);
  Augmentation& augmentation = recipe.augmentation;
  stored.read_warp("writer-augmentation", augmentation.writer, augmentation.writer_noise);
  stored.read_warp("sample-augmentation", augmentation.image, augmentation.pen_change,
                   augmentation.sample_noise);
  OptimizerSettings& optimizer = recipe.optimizer;
  optimizer.rule = stored.choice("optimizer", optimizer_names);
  stored.read("optimizer-constants", optimizer.first_decay, optimizer.second_decay,
              optimizer.epsilon, optimizer.weight_decay);
  stored.read("learning-rate", recipe.schedule.rate);
  recipe.schedule.kind = stored.choice("schedule", schedule_names);
  recipe.budget = budget_of(stored);
  return recipe;
}

decltype(TrainRequest::division) division_of(std::string_view text) {
  constexpr std::string_view fold = "fold ";
  if (text.starts_with(fold)) return parse_fold(text.substr(fold.size()));
  return parse_shares(text);
}

}  // namespace

TrainRequest request_to_resume(const RunFiles& files, const RunRecord& record) try {
  const StoredSettings stored(record);
  const Network& network = network_named(stored.text("model"));
  TrainRequest request{.data = record.data,
                       .out = files.folder,
                       .network = &network,
                       .recipe = recipe_of(network, stored),
                       .division = division_of(stored.text("split")),
                       .if_present = TrainRequest::IfPresent::resume,
                       .init = record.init};
  if (request.recipe.preprocessing == Preprocessing::pen_features) {
    int height = 0;
    stored.read("input", height, request.features);
  }
  stored.read("train-writers", request.training_writers);
  stored.read("split-seed", request.split_seed);
  stored.read("seed", request.seed);
  return request;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: cannot resume: {}", files.record.string(), error.what()));
}

}  // namespace paraph
