#include "models/training/study.h"

#include <fmt/core.h>

#include <utility>

#include "kernels/errors.h"
#include "models/nets/names.h"

namespace paraph {
namespace {

// A loss and a head go together, so asking for one may settle the other.
void change_loss_and_head(const Network& network, const Study& study, Recipe& recipe) {
  const Loss loss_before = recipe.loss;
  const Head head_before = recipe.head;
  recipe.head = study.head.value_or(recipe.head);
  recipe.loss =
      study.loss.value_or(recipe.head == Head::classifier ? Loss::cross_entropy : recipe.loss);
  if (recipe.loss == Loss::cross_entropy && !study.head && !network.match)
    recipe.head = Head::pairwise;
  if ((network.compare || network.match) &&
      (recipe.head != head_before || recipe.loss != loss_before)) {
    throw InputError(
        fmt::format("{} has no embedding: it takes no other --loss or --head", network.name));
  }
  if (recipe.head == Head::match && !network.match) {
    throw InputError(
        fmt::format("--head match needs local features, which {} lacks", network.name));
  }
  if (recipe.loss == Loss::cross_entropy && recipe.head == Head::none) {
    throw InputError("--loss cross-entropy needs a head, not --head none");
  }
  if (recipe.head == Head::classifier && recipe.loss != Loss::cross_entropy) {
    throw InputError("--head classifier compares nothing, so its loss is cross-entropy");
  }
  if (recipe.loss != loss_before) recipe.pair_loss.squared = false;
  // To a classifier, another writer's genuine signature is genuine.
  auto* by_writer = std::get_if<WriterBatches>(&recipe.batches);
  if (by_writer != nullptr && recipe.head == Head::classifier) by_writer->random_forgery_share = 0;
}

void change_pair_loss(const Study& study, Recipe& recipe) {
  if (recipe.loss == Loss::cross_entropy && (study.distance || study.margin || study.mining)) {
    throw InputError("--distance, --margin and --mining need the contrastive or triplet loss");
  }
  PairLossSettings& settings = recipe.pair_loss;
  settings.metric = study.distance.value_or(settings.metric);
  settings.mining = study.mining.value_or(settings.mining);
  if (settings.mining != Mining::all && std::holds_alternative<ListBatches>(recipe.batches)) {
    throw InputError("--mining needs all pairs of a batch to choose from: use --recipe best");
  }
  if (study.margin && *study.margin != settings.margins.forged) {
    settings.margins = {settings.margins.genuine * *study.margin / settings.margins.forged,
                        *study.margin};
  }
}

// Each rule comes with its usual constants. AdamW's decay is on another scale than the others'.
void change_optimizer(UpdateRule rule, OptimizerSettings& settings) {
  if (rule == settings.rule) return;
  const bool decay_carries_over = rule != UpdateRule::adamw && settings.rule != UpdateRule::adamw;
  settings = {.rule = rule,
              .second_decay = rule == UpdateRule::rmsprop ? 0.9 : 0.999,
              .weight_decay = decay_carries_over          ? settings.weight_decay
                              : rule == UpdateRule::adamw ? 0.01
                                                          : 0};
}

std::string text_of(const WarpLimits& limits) {
  return fmt::format("rotation {}, shear {}, stretch {}, shift {}, bend {}", limits.rotation,
                     limits.shear, limits.stretch, limits.shift, limits.bend);
}

std::string text_of(const ListBatches& batches) {
  return fmt::format("{} from a list of {} genuine and {} forged pairs a writer", batches.size,
                     batches.genuine_pairs_per_writer, batches.forged_pairs_per_writer);
}

std::string text_of(const WriterBatches& batches) {
  return fmt::format("{} writers with {} genuine and {} forged, random forgeries weighing {}",
                     batches.writers, batches.genuine, batches.forged,
                     batches.random_forgery_share);
}

std::string text_of(const Budget& budget) {
  return fmt::format("{}, {} validations, patience {}",
                     budget.steps >= 0    ? fmt::format("{} steps", budget.steps)
                     : budget.minutes > 0 ? fmt::format("{} minutes", budget.minutes)
                                          : fmt::format("{} epochs", budget.epochs),
                     budget.validations, budget.patience);
}

}  // namespace

Recipe recipe_for(const Network& network, std::string_view recipe_name, const Study& study) {
  return changed_by(study, network, network.recipe(recipe_name));
}

Recipe changed_by(const Study& study, const Network& network, Recipe recipe) {
  change_loss_and_head(network, study, recipe);
  change_pair_loss(study, recipe);
  change_optimizer(study.optimizer.value_or(recipe.optimizer.rule), recipe.optimizer);
  recipe.schedule.rate = study.learning_rate.value_or(recipe.schedule.rate);
  const Budget usual = std::exchange(recipe.budget, study.budget.value_or(recipe.budget));
  const int64_t steps = recipe.budget.steps;
  // A recipe may keep just its last weights, but a longer run needs checkpoints on the way.
  if (steps >= 0 && steps <= usual.steps) recipe.budget.validations = usual.validations;
  recipe.budget.validations = study.validations.value_or(recipe.budget.validations);
  const bool is_short = steps >= 0 && steps < recipe.fewest_steps_for_dropout;
  recipe.dropout = study.dropout.value_or(recipe.dropout && !is_short);
  if (study.batch) {
    auto* by_writer = std::get_if<WriterBatches>(&recipe.batches);
    (by_writer != nullptr ? by_writer->writers : std::get<ListBatches>(recipe.batches).size) =
        *study.batch;
  }
  return recipe;
}

std::map<std::string, std::string> settings_of(const Recipe& recipe) {
  const auto& [margins, metric, mining, squared] = recipe.pair_loss;
  const OptimizerSettings& optimizer = recipe.optimizer;
  const Augmentation& augmentation = recipe.augmentation;
  std::map<std::string, std::string> settings{
      {"recipe", std::string(recipe.name)},
      {"preprocessing", std::string(preprocessing_name(recipe.preprocessing))},
      {"unit-embeddings", fmt::format("{}", recipe.unit_embeddings)},
      {"dropout", fmt::format("{}", recipe.dropout)},
      {"head", name_in(head_names, recipe.head)},
      {"loss", name_in(loss_names, recipe.loss)},
      {"distance", name_in(metric_names, metric) + (squared ? ", squared" : "")},
      {"mining", name_in(mining_names, mining)},
      {"margin", fmt::format("{}", margins.forged)},
      {"genuine-margin", fmt::format("{}", margins.genuine)},
      {"batch", std::visit([](const auto& batches) { return text_of(batches); }, recipe.batches)},
      {"writer-augmentation",
       fmt::format("{}, noise {}", text_of(augmentation.writer), augmentation.writer_noise)},
      {"sample-augmentation", fmt::format("{}, pen {}, noise {}", text_of(augmentation.image),
                                          augmentation.pen_change, augmentation.sample_noise)},
      {"optimizer", name_in(optimizer_names, optimizer.rule)},
      {"optimizer-constants",
       fmt::format("decays {} and {}, epsilon {}, weight decay {}", optimizer.first_decay,
                   optimizer.second_decay, optimizer.epsilon, optimizer.weight_decay)},
      {"learning-rate", fmt::format("{}", recipe.schedule.rate)},
      {"schedule", name_in(schedule_names, recipe.schedule.kind)},
      {"schedule-constants",
       fmt::format("warm-up {}, factor {}, patience {}", recipe.schedule.warm_up,
                   recipe.schedule.factor, recipe.schedule.patience)},
      {"budget", text_of(recipe.budget)}};
  if (recipe.head == Head::match) {
    settings["match-logit"] =
        fmt::format("sharpness {}, first threshold {}", recipe.match_logit.sharpness,
                    recipe.match_logit.first_threshold);
  }
  if (recipe.preprocessing == Preprocessing::time_functions) {
    settings["trace-augmentation"] = fmt::format(
        "tempo {} and {}, rhythm {}, pressure drift {} and swing {}, mirror {}, backwards {}, "
        "no pressure {}",
        augmentation.writer_tempo, augmentation.sample_tempo, augmentation.writer_rhythm,
        augmentation.writer_pressure_drift, augmentation.writer_pressure_swing,
        augmentation.mirror_chance, augmentation.backwards_chance, augmentation.no_pressure_chance);
  }
  return settings;
}

}  // namespace paraph
