#include <csignal>

#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "apps/reports.h"
#include "apps/study_flags.h"
#include "apps/terminal.h"
#include "models/run/run_folder.h"

namespace paraph {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// The first signal asks for a save; a second one ends the process as usual.
void on_interrupt(int signal) {
  interrupted = 1;
  std::signal(signal, SIG_DFL);
}

// Until steps are running there is nothing to save, and a signal ends the process at once.
bool should_stop() {
  static const bool listening = [] {
    std::signal(SIGINT, on_interrupt);
    std::signal(SIGTERM, on_interrupt);
    return true;
  }();
  return listening && interrupted != 0;
}

class Train {
 public:
  explicit Train(CLI::App& app) : backend_(app), study_(app) {
    app.description("Train a verifier on one or more corpora");
    app.add_option("data", data_, "Corpus folders, manifests or feature tables")
        ->type_name("DATA")
        ->required();
    app.add_option("--out", out_, "The run's folder")->type_name("RUN")->required();
    app.add_option("--model", model_,
                   "See `paraph models` (default: twin-cnn; signet for `triplet`)");
    app.add_option("--recipe", recipe_, "best, paper or triplet")->capture_default_str();
    app.add_option("--features", features_, "How many features a pen trace gives")
        ->check(CLI::IsMember({47, 100}));
    app.add_option("--split", shares_, "Shares of writers: train/validation/test")
        ->capture_default_str()
        ->excludes(app.add_option("--fold", fold_, "Test on fold I of K")->type_name("I/K"));
    add_count(app, "--train-writers", training_writers_, "Train on only this many writers", 1);
    add_count(app, "--split-seed", split_seed_, "Decides which writers go where", 0);
    add_count(app, "--seed", seed_, "Decides weights, batches and dropout", 0);
    app.add_flag("--resume", resume_, "Go on with an interrupted run")
        ->excludes(app.add_flag("--overwrite", overwrite_, "Replace the run in the folder"));
    add_json_flag(app, as_json_);
  }

  Exit run() const {
    const TrainRequest asked = request();
    const Backend backend = backend_.backend();
    TrainObserver observer = training_display();
    observer.should_stop = should_stop;
    observer.started = [&] {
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
    return Exit::done;
  }

 private:
  TrainRequest request() const {
    using IfPresent = TrainRequest::IfPresent;
    const Network& network =
        network_named(model_.value_or(recipe_ == "triplet" ? "signet" : "twin-cnn"));
    using Division = decltype(TrainRequest::division);
    return {.data = {data_.begin(), data_.end()},
            .out = out_,
            .network = &network,
            .recipe = recipe_for(network, recipe_, study_.study()),
            .features = features_,
            .division = fold_ ? Division(parse_fold(*fold_)) : Division(parse_shares(shares_)),
            .training_writers = static_cast<int>(training_writers_),
            .split_seed = static_cast<uint64_t>(split_seed_),
            .seed = static_cast<uint64_t>(seed_),
            .if_present = resume_      ? IfPresent::resume
                          : overwrite_ ? IfPresent::overwrite
                                       : IfPresent::refuse};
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

  BackendFlags backend_;
  StudyFlags study_;
  std::vector<std::string> data_;
  std::string out_;
  std::optional<std::string> model_;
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
