#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "apps/reports.h"
#include "apps/terminal.h"
#include "models/evaluation/scores_csv.h"

namespace paraph {
namespace {

// Every key is there even with no such forgeries, and then null.
json json_of(const std::optional<Scores>& scores) {
  const auto [separation, counts] = scores.value_or(Scores{});
  json object{{"eer", separation.eer},
              {"auc", separation.auc},
              {"accuracy", counts.accuracy()},
              {"far", counts.far()},
              {"frr", counts.frr()},
              {"precision", counts.precision()},
              {"recall", counts.recall()},
              {"specificity", counts.specificity()},
              {"f1", counts.f1()},
              {"confusion",
               {{"genuine_accepted", counts.genuine_accepted},
                {"genuine_rejected", counts.genuine_rejected},
                {"forged_accepted", counts.forged_accepted},
                {"forged_rejected", counts.forged_rejected}}}};
  if (!scores) std::fill(object.begin(), object.end(), nullptr);
  return object;
}

json json_of(const Evaluation& evaluation, const Protocol& protocol) {
  const WriterNames& writers = evaluation.writers;
  const auto& interval = evaluation.eer_interval;
  const auto& flattering = evaluation.accuracy_at_best_test_threshold;
  json object = json_of(evaluation.skilled);
  object.update(
      {{"threshold", evaluation.threshold},
       {"references", protocol.references},
       {"eer_interval", interval ? json{interval->low, interval->high} : json()},
       {"accuracy_at_best_test_threshold", flattering ? json(*flattering) : json()},
       {"random", json_of(evaluation.random)},
       {"writers",
        {{"train", writers.train}, {"validation", writers.validation}, {"test", writers.test}}},
       {"writers_left_out",
        {{"seen", evaluation.writers_seen},
         {"too_few_samples", evaluation.trial.writers_left_out}}}});
  return object;
}

class Eval {
 public:
  explicit Eval(CLI::App& app) : backend_(app) {
    app.description("Score a run on writers that it has not seen");
    app.add_option("run", run_, "A run's folder or its model file")->type_name("RUN")->required();
    app.add_option("data", data_, "Corpus folders (default: the run's test writers)")
        ->type_name("DATA");
    add_count(app, "--references", references_, "Genuine signatures to compare with", 1, 1000);
    app.add_flag("--first", first_, "Take each writer's first signatures as the references");
    app.add_option("--scores", scores_, "Write every decision")->type_name("FILE.csv");
    add_json_flag(app, as_json_);
  }

  Exit run() const {
    const Protocol protocol{.references = static_cast<int>(references_), .first = first_};
    const Evaluation evaluation = evaluate(run_, {data_.begin(), data_.end()}, protocol,
                                           backend_.backend(), progress_display());
    for (const std::string& note : evaluation.corpus.notes) print_note(note);
    if (!scores_.empty()) write_scores_csv(scores_, evaluation.corpus, evaluation.trial);
    as_json_ ? print_json(json_of(evaluation, protocol)) : print_evaluation(evaluation, protocol);
    return Exit::done;
  }

 private:
  BackendFlags backend_;
  std::string run_;
  std::vector<std::string> data_;
  int64_t references_ = 1;
  bool first_ = false;
  std::string scores_;
  bool as_json_ = false;
};

}  // namespace

Action eval_command(CLI::App& app) { return action_of<Eval>(app); }

}  // namespace paraph
