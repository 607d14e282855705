#include "apps/reports.h"

#include <fmt/core.h>

#include "apps/terminal.h"
#include "models/report/report.h"
#include "models/run/report_files.h"

namespace paraph {
namespace {

void print_scores(Label against, const std::optional<Scores>& scores) {
  if (!scores) return fmt::print("\nThese writers offer no {} forgeries.\n", label_name(against));
  const auto& [separation, interval, counts, flattering] = *scores;
  fmt::print("\nAgainst {} forgeries\n  EER        {}{}\n  AUC        {:.3f}\n",
             label_name(against), percent(separation.eer),
             interval ? fmt::format("  (95% interval over writers: {} to {})",
                                    percent(interval->low), percent(interval->high))
                      : "",
             separation.auc);
  fmt::print("  accuracy   {}  (FAR {}, FRR {})\n", percent(counts.accuracy()),
             percent(counts.far()), percent(counts.frr()));
  fmt::print("  precision  {}, recall {}, specificity {}, F1 {}\n", percent(counts.precision()),
             percent(counts.recall()), percent(counts.specificity()), percent(counts.f1()));
  fmt::print("  {:<9}{:>10}{:>10}\n", "", "accepted", "rejected");
  fmt::print("  {:<9}{:>10}{:>10}\n", "genuine", counts.genuine_accepted, counts.genuine_rejected);
  fmt::print("  {:<9}{:>10}{:>10}\n", "forged", counts.forged_accepted, counts.forged_rejected);
  fmt::print("  accuracy at the best threshold for the test set: {}\n", percent(flattering));
}

void try_to_report(const std::filesystem::path& page, const std::function<void()>& write) {
  std::fflush(stdout);
  try {
    if (page.has_parent_path()) create_directory(page.parent_path());
    write();
    print_note("report: " + page.string());
  } catch (const std::exception& error) {
    print_note(fmt::format("no report was written: {}", error.what()));
  }
}

}  // namespace

TrainObserver training_display() {
  return {
      .progress = progress_display(), .note = print_note, .validated = [](const Validation& row) {
        print_note(fmt::format("step {:>6}  {:>7}  loss {:.4f}  validation EER {}", row.step,
                               clock_text(row.seconds), row.loss, percent(row.eer)));
      }};
}

void print_evaluation(const Evaluation& evaluation, const Protocol& protocol, Label against) {
  const Trial& trial = evaluation.trial;
  fmt::print("Unseen writers: {}. References: {}. Threshold: {:.4f}, set on validation writers.\n",
             evaluation.writers.test.size() - trial.writers_left_out, protocol.references,
             evaluation.threshold);
  if (evaluation.writers_seen > 0) {
    fmt::print("Writers left out because the run has seen them: {}.\n", evaluation.writers_seen);
  }
  if (trial.writers_left_out > 0) {
    fmt::print("Writers left out for too few signatures: {}.\n", trial.writers_left_out);
  }
  if (against == Label::genuine) {
    return fmt::print("\nGenuine pairs only\n  accuracy   {}\n",
                      percent(evaluation.genuine_only.recall()));
  }
  print_scores(against, against == Label::skilled ? evaluation.skilled : evaluation.random);
  if (const auto& random = evaluation.random; random && against == Label::skilled) {
    fmt::print("\nAgainst random forgeries\n  EER        {}\n  FAR        {}\n",
               percent(random->separation.eer), percent(random->at_threshold.far()));
  }
}

void print_verdicts(const Verification& verification) {
  for (const Verdict& verdict : verification.verdicts) {
    fmt::print("{:<8} {:.4f} {:<2} {:.4f}  {}\n", verdict_name(verdict), verdict.distance,
               verdict.is_genuine ? "<=" : ">", verification.threshold,
               printable(verdict.query.string()));
  }
}

void report_training(const std::filesystem::path& run, const TrainResult& result) {
  if (result.validation.decisions.empty()) return;
  const std::filesystem::path page = report_of(run);
  try_to_report(page, [&] { write_training_report(page, run, result.corpus, result.validation); });
}

void report_evaluation(const std::filesystem::path& page, const EvaluationRequest& request,
                       const Evaluation& evaluation, Label against) {
  try_to_report(page, [&] { write_evaluation_report(page, request, evaluation, against); });
}

}  // namespace paraph
