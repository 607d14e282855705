#include "apps/study_flags.h"

namespace paraph {
namespace {

const Names<bool> switch_names{{"on", true}, {"off", false}};

CLI::Option* add_amount(CLI::App& app, const std::string& flag, std::optional<double>& value,
                        const std::string& help) {
  const auto keep = [flag, &value](const double& given) {
    if (!(given > 0 && given <= 1e6))
      throw CLI::ValidationError(flag, "must be above 0, up to 1e6");
    value = given;
  };
  return app.add_option_function<double>(flag, keep, help)->type_name("X");
}

}  // namespace

StudyFlags::StudyFlags(CLI::App& app) {
  auto* steps = add_count(app, "--steps", steps_, "Train this many steps", 0);
  auto* epochs = add_amount(app, "--epochs", epochs_, "Train this many passes");
  auto* minutes = add_amount(app, "--minutes", minutes_, "Train this long; not repeatable");
  steps->excludes(epochs, minutes);
  epochs->excludes(minutes);
  add_count(app, "--validations", validations_, "Validate this many times in the run", 1, 100000);
  for (CLI::Option* option : {
           add_choice(app, "--loss", loss_names, study_.loss, "The loss on the embeddings"),
           add_choice(app, "--head", head_names, study_.head, "What judges a pair"),
           add_choice(app, "--distance", metric_names, study_.distance, "Minkowski's has p = 3"),
           add_choice(app, "--mining", mining_names, study_.mining, "Which forgeries count"),
           add_amount(app, "--margin", study_.margin, "The loss's margin"),
           add_choice(app, "--dropout", switch_names, study_.dropout, "Whether its layers act"),
           add_choice(app, "--optimizer", optimizer_names, study_.optimizer, "The update rule"),
           add_amount(app, "--learning-rate", study_.learning_rate, "The schedule's peak"),
           add_count(app, "--batch", batch_, "Pairs or triplets a step; for `best`, writers", 1,
                     4096),
       }) {
    option->group("Changes to the recipe");
  }
}

Study StudyFlags::study() const {
  Study study = study_;
  if (batch_ > 0) study.batch = static_cast<int>(batch_);
  if (validations_ > 0) study.validations = static_cast<int>(validations_);
  if (steps_ >= 0 || epochs_ || minutes_) {
    study.budget = {
        .steps = steps_, .epochs = epochs_.value_or(0), .minutes = minutes_.value_or(0)};
  }
  return study;
}

}  // namespace paraph
