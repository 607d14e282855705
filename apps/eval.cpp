#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "apps/reports.h"
#include "apps/study_flags.h"
#include "apps/terminal.h"
#include "kernels/errors.h"
#include "models/evaluation/scores_csv.h"
#include "models/report/report.h"
#include "models/run/report_files.h"

namespace paraph {
namespace {

const Names<Label> against_names{
    {"skilled", Label::skilled}, {"random", Label::random}, {"none", Label::genuine}};
const Names<QueryChange> change_names{
    {"rotate", QueryChange::rotate}, {"flip", QueryChange::flip}, {"zoom", QueryChange::zoom}};

// Every key is there even with no such forgeries, and then null.
json json_of(const std::optional<Scores>& scores) {
  const auto [separation, interval, counts, flattering] = scores.value_or(Scores{});
  json object{{"eer", separation.eer},
              {"eer_interval", interval ? json{interval->low, interval->high} : json()},
              {"auc", separation.auc},
              {"accuracy_at_best_test_threshold", flattering},
              {"best_test_threshold", separation.best_threshold},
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

json json_of(const Evaluation& evaluation, const Protocol& protocol, Label against) {
  json object = json_of(against == Label::skilled  ? evaluation.skilled
                        : against == Label::random ? evaluation.random
                                                   : std::nullopt);
  if (against == Label::genuine) object["accuracy"] = evaluation.genuine_only.recall();
  const WriterNames& writers = evaluation.writers;
  object.update(
      {{"against", name_in(against_names, against)},
       {"frr", evaluation.genuine_only.frr()},
       {"threshold", evaluation.threshold},
       {"references", protocol.references},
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
    add_choice(app, "--against", against_names, against_,
               "Which forgeries; none: genuine pairs only");
    add_choice(app, "--queries", change_names, change_,
               "Turn by 90 degrees, mirror or zoom by 0.3");
    add_output_file(app, "--scores", scores_, ".csv", "Write every decision");
    add_output_file(app, "--roc", roc_, ".csv", "Write FAR and FRR at every threshold");
    add_output_file(app, "--report", report_, ".html",
                    "Write the report here, not in the run's folder");
    add_json_flag(app, as_json_);
  }

  Exit run() const {
    const Protocol protocol{.references = static_cast<int>(references_), .first = first_};
    if (against_ == Label::genuine && !roc_.empty())
      throw InputError("--roc needs forgeries, not --against none");
    const EvaluationRequest request{run_, {data_.begin(), data_.end()}, protocol, change_};
    const Backend backend = backend_.backend();
    const Evaluation evaluation = evaluate(request, backend, progress_display());
    if (!scores_.empty()) write_scores_csv(scores_, evaluation.corpus, evaluation.trial);
    if (!roc_.empty()) write_roc_csv(roc_, evaluation.trial, against_);
    backend_.note_choice(backend);
    for (const std::string& note : evaluation.corpus.notes) print_note(note);
    std::ranges::for_each(evaluation.caveats, print_note);
    as_json_ ? print_json(json_of(evaluation, protocol, against_))
             : print_evaluation(evaluation, protocol, against_);
    if (!report_.empty()) {
      write_evaluation_report(report_, request, evaluation, against_);
      print_note("report: " + report_);
    } else if (std::filesystem::is_directory(run_)) {
      report_evaluation(page_in_run(), request, evaluation, against_);
    } else {
      print_note("a model file has no folder for a report; add --report FILE.html for one");
    }
    return Exit::done;
  }

 private:
  // The run's own page always answers the same question. Any other has a page named after it.
  std::filesystem::path page_in_run() const {
    std::string name;
    for (const std::string& root : data_) {
      name += "-" + std::filesystem::canonical(root).filename().string();
    }
    if (references_ != 1 || first_) {
      name += fmt::format("{}-references-{}", first_ ? "-first" : "", references_);
    }
    if (against_ != Label::skilled) name += "-against-" + name_in(against_names, against_);
    if (change_ != QueryChange::none) name += "-queries-" + name_in(change_names, change_);
    if (name.empty()) return report_of(run_);
    return other_reports_of(run_) / (name.substr(1) + ".html");
  }

  BackendFlags backend_;
  std::string run_;
  std::vector<std::string> data_;
  int64_t references_ = 1;
  bool first_ = false;
  Label against_ = Label::skilled;
  QueryChange change_ = QueryChange::none;
  std::string scores_;
  std::string roc_;
  std::string report_;
  bool as_json_ = false;
};

}  // namespace

Action eval_command(CLI::App& app) { return action_of<Eval>(app); }

}  // namespace paraph
