#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "apps/reports.h"
#include "apps/terminal.h"
#include "models/report/explanation.h"

namespace paraph {
namespace {

json json_of(const Verification& verification) {
  json results = json::array();
  for (const Verdict& verdict : verification.verdicts) {
    results.push_back({{"query", verdict.query.string()},
                       {"distance", verdict.distance},
                       {"verdict", verdict_name(verdict)}});
  }
  return {
      {"threshold", verification.threshold}, {"results", results}, {"errors", verification.errors}};
}

class Verify {
 public:
  explicit Verify(CLI::App& app) : backend_(app) {
    app.description("Judge signatures against a writer's genuine ones");
    app.add_option("run", run_, "A run's folder or its model file")->type_name("RUN")->required();
    app.add_option("--reference", references_, "Genuine signatures")->type_name("FILE")->required();
    app.add_option("--query", queries_, "Signatures to judge")->type_name("FILE")->required();
    add_output_file(app, "--explain", explanation_, ".png",
                    "Draw the strokes that failed to match");
    add_json_flag(app, as_json_);
  }

  Exit run() const {
    const Backend backend = backend_.backend(references_.size() + queries_.size());
    const Model model = load_model(run_);
    const std::vector<std::filesystem::path> references(references_.begin(), references_.end());
    const Verification verification =
        verify(model, references, {queries_.begin(), queries_.end()}, backend, progress_display());
    if (!explanation_.empty()) {
      write_explanation(explanation_, model, references, verification, backend);
    }
    backend_.note_choice(backend, references_.size() + queries_.size());
    std::ranges::for_each(model.caveats(), print_note);
    std::ranges::for_each(verification.notes, print_note);
    for (const std::string& error : verification.errors) print_error(error);
    as_json_ ? print_json(json_of(verification)) : print_verdicts(verification);
    if (!verification.errors.empty()) return Exit::bad_input;
    return std::ranges::all_of(verification.verdicts, &Verdict::is_genuine) ? Exit::done
                                                                            : Exit::rejected;
  }

 private:
  BackendFlags backend_;
  std::string run_;
  std::vector<std::string> references_;
  std::vector<std::string> queries_;
  std::string explanation_;
  bool as_json_ = false;
};

}  // namespace

Action verify_command(CLI::App& app) { return action_of<Verify>(app); }

}  // namespace paraph
