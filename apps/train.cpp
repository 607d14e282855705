#include "apps/backend_flags.h"
#include "apps/interrupt.h"
#include "apps/json_output.h"
#include "apps/reports.h"
#include "apps/study_flags.h"
#include "apps/terminal.h"
#include "kernels/errors.h"
#include "models/training/default_network.h"
#include "models/training/initial_model.h"
#include "models/training/stored_request.h"

namespace paraph {
namespace {

class Train {
 public:
  explicit Train(CLI::App& app) : app_(app), backend_(app), study_(app) {
    app.description("Train a verifier on one or more corpora");
    app.add_option("data", data_, "Corpus folders, manifests or feature tables")->type_name("DATA");
    app.add_option("--out", out_, "The run's folder")->type_name("RUN")->required();
    app.add_option("--model", model_, "See `paraph models` (default: by the kind of data)");
    app.add_option("--recipe", recipe_, "best, paper or triplet")->capture_default_str();
    app.add_option("--init", init_, "Start from this run's or safetensors file's weights")
        ->type_name("FILE");
    app.add_option("--features", features_, "How many features a pen trace gives")
        ->check(CLI::IsMember({47, 100}));
    app.add_option("--split", shares_, "Shares of writers: train/validation/test")
        ->capture_default_str()
        ->excludes(app.add_option("--fold", fold_, "Test on fold I of K")->type_name("I/K"));
    add_count(app, "--train-writers", training_writers_, "Train on only this many writers", 1);
    add_count(app, "--split-seed", split_seed_, "Decides which writers go where", 0);
    add_count(app, "--seed", seed_, "Decides weights, batches and dropout", 0);
    app.add_flag("--resume", resume_, "Go on with an interrupted run, and its data and flags")
        ->excludes(app.add_flag("--overwrite", overwrite_, "Replace the run in the folder"));
    add_json_flag(app, as_json_);
  }

  Exit run() const {
    const RunFiles files(out_);
    const auto stored =
        resume_ && has_record(files) ? std::optional(load_record(files)) : std::nullopt;
    const TrainRequest asked = stored ? with_flags(request_to_resume(files, *stored)) : request();
    const Backend backend = stored ? backend_.backend_as(stored->ran_on) : backend_.backend();
    TrainObserver observer = training_display();
    observer.should_stop = was_interrupted;
    observer.started = [&] {
      // Until now there was nothing to save, and a signal ended the process at once.
      catch_interrupts();
      print_note(fmt::format("training {} {}", asked.network->name, backend_.describe(backend)));
    };
    const TrainResult result = train_run(asked, backend, observer);
    if (result.end != TrainResult::End::finished) {
      print_error(result.end == TrainResult::End::saved
                      ? "interrupted and saved; add --resume to go on"
                      : "interrupted before the first validation; the older run is untouched");
      return Exit::failed;
    }
    print_result(result.history);
    report_training(out_, result);
    return Exit::done;
  }

 private:
  TrainRequest request() const {
    using IfPresent = TrainRequest::IfPresent;
    if (data_.empty()) {
      throw InputError(resume_
                           ? fmt::format("{}: holds no run to resume; name DATA to start one", out_)
                           : "DATA is required");
    }
    // What the initial model says of itself takes the place of the defaults.
    const Verifier initial = init_ ? load_initial_model(*init_).verifier : Verifier{};
    const std::vector<std::filesystem::path> data(data_.begin(), data_.end());
    std::optional<Listing> listing;
    if (!model_ && initial.network == nullptr) listing = list_any_corpus(data);
    const Network& network =
        listing  ? default_network(listing->corpus, recipe_, study_.study(), features_)
        : model_ ? network_named(*model_)
                 : *initial.network;
    const bool is_kept = initial.network == &network;
    const std::string_view recipe =
        is_kept && app_.count("--recipe") == 0 ? recipe_name_like(initial) : recipe_;
    const Study study =
        is_kept ? study_keeping(initial, network.recipe(recipe), study_.study()) : study_.study();
    const bool keeps_features =
        is_kept && features_ == 0 && initial.preprocessing == Preprocessing::pen_features;
    return {.data = data,
            .out = out_,
            .network = &network,
            .recipe = recipe_for(network, recipe, study),
            .features = keeps_features ? initial.width : features_,
            .division = division(),
            .training_writers = static_cast<int>(training_writers_),
            .split_seed = static_cast<uint64_t>(split_seed_),
            .seed = static_cast<uint64_t>(seed_),
            .if_present = resume_      ? IfPresent::resume
                          : overwrite_ ? IfPresent::overwrite
                                       : IfPresent::refuse,
            .init = init_.value_or(""),
            .listing = std::move(listing)};
  }

  std::variant<Shares, Fold> division() const {
    if (fold_) return parse_fold(*fold_);
    return parse_shares(shares_);
  }

  // Only the flags that were given. Training refuses any that changes the run.
  TrainRequest with_flags(TrainRequest stored) const {
    const auto is_given = [&](const std::string& flag) { return app_.count(flag) > 0; };
    const auto expect_same = [&](std::string_view name, std::string_view was, std::string_view is) {
      if (was == is) return;
      throw InputError(fmt::format("{}: cannot resume: {} was {}, not {}", out_, name, was, is));
    };
    const Network& network = *stored.network;
    if (model_) expect_same("model", network.name, network_named(*model_).name);
    if (is_given("--recipe"))
      expect_same("recipe", stored.recipe.name, network.recipe(recipe_).name);
    Study study = study_.study();
    // Left open, the head would be the one that this loss implies.
    if (stored.recipe.loss == Loss::cross_entropy && !study.head) study.head = stored.recipe.head;
    if (!study.dropout) study.dropout = stored.recipe.dropout;
    if (!study.validations) study.validations = stored.recipe.budget.validations;
    stored.recipe = changed_by(study, network, stored.recipe);
    if (!data_.empty()) stored.data = {data_.begin(), data_.end()};
    if (init_) stored.init = *init_;
    if (is_given("--features")) stored.features = features_;
    if (is_given("--split") || fold_) stored.division = division();
    if (is_given("--train-writers")) stored.training_writers = static_cast<int>(training_writers_);
    if (is_given("--split-seed")) stored.split_seed = split_seed_;
    if (is_given("--seed")) stored.seed = seed_;
    return stored;
  }

  void print_result(const std::vector<Validation>& history) const {
    const std::string model = RunFiles(out_).model;
    json result{{"model", model}};
    std::string text = printable(model);
    if (!history.empty()) {
      const Validation& best =
          *std::ranges::min_element(history.rbegin(), history.rend(), {}, &Validation::eer);
      const Validation& last = history.back();
      result.update({{"steps", last.step},
                     {"images", last.images},
                     {"seconds", last.seconds},
                     {"best_step", best.step},
                     {"validation_eer", best.eer}});
      text += fmt::format(": step {} of {}, validation EER {:.1f}%, {:.0f} images/s", best.step,
                          last.step, 100 * best.eer, last.images / last.seconds);
    }
    as_json_ ? print_json(result) : fmt::print("{}\n", text);
  }

  const CLI::App& app_;
  BackendFlags backend_;
  StudyFlags study_;
  std::vector<std::string> data_;
  std::string out_;
  std::optional<std::string> model_;
  std::optional<std::string> init_;
  std::string recipe_ = "best";
  std::string shares_ = "80/10/10";
  int64_t split_seed_ = 0;
  int64_t seed_ = 0;
  std::optional<std::string> fold_;
  int features_ = 0;
  int64_t training_writers_ = 0;
  bool resume_ = false;
  bool overwrite_ = false;
  bool as_json_ = false;
};

}  // namespace

Action train_command(CLI::App& app) { return action_of<Train>(app); }

}  // namespace paraph
