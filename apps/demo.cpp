#include <fmt/core.h>

#include <cstdlib>

#include "apps/backend_flags.h"
#include "apps/reports.h"
#include "apps/terminal.h"
#include "kernels/errors.h"
#include "models/data/synth/synth.h"
#include "models/run/report_files.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;

constexpr SynthOptions demo_corpus{.writers = 150, .genuine = 8, .forged = 8};
constexpr int demo_references = 5;
constexpr int writers_shown = 2;

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(fs::temp_directory_path() / "paraph-demo-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), path_);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  fs::path path() const { return path_; }

 private:
  std::string path_;
};

// The first test writers and their last samples, whatever the verdicts turn out to be.
void verify_unseen_writers(const fs::path& run, const Evaluation& evaluation,
                           const Backend& backend) {
  const Model model = load_model(run);
  const Corpus& corpus = evaluation.corpus;
  for (const std::string& name : std::span(evaluation.writers.test).first(writers_shown)) {
    const Writer& writer = *std::ranges::find(corpus.writers, name, &Writer::name);
    std::vector<fs::path> references;
    for (const int sample : std::span(writer.genuine).first(demo_references)) {
      references.push_back(corpus.samples[sample].path);
    }
    fmt::print("\nWriter {}, never trained on, with {} references:\n", printable(name),
               demo_references);
    print_verdicts(verify(
        model, references,
        {corpus.samples[writer.genuine.back()].path, corpus.samples[writer.forged.back()].path},
        backend));
  }
}

class Demo {
 public:
  explicit Demo(CLI::App& app) : backend_(app) {
    app.description("Synthesize a corpus, train on it, evaluate and verify");
    app.add_option("--out", out_, "Keep the run and its corpus in this new folder")
        ->type_name("RUN");
    add_count(app, "--steps", steps_, "Train this many steps", 0);
  }

  Exit run() const {
    const Backend backend = backend_.backend();
    std::optional<TemporaryFolder> temporary;
    const fs::path run = out_.empty() ? temporary.emplace().path() : fs::path(out_);
    if (exists(run) && (!is_directory(run) || !is_empty(run))) {
      throw InputError(fmt::format("{}: is there already; name a new folder", out_));
    }

    print_note(fmt::format("1/4 synthesizing {} writers and their forgers", demo_corpus.writers));
    const fs::path data = run / "synthetic";
    write_synthetic_corpus(data, demo_corpus, progress_display());

    const Network& network = network_named("stroke-match");
    print_note(fmt::format("2/4 training {} {}", network.name, backend_.describe(backend)));
    Recipe recipe = network.recipe("best");
    recipe.budget = {.steps = steps_, .validations = 5};
    train_run({{data}, run, &network, recipe}, backend, training_display());

    print_note("3/4 evaluating");
    const Evaluation evaluation = evaluate({run}, backend, progress_display());
    print_evaluation(evaluation, {}, Label::skilled);
    std::fflush(stdout);

    print_note("4/4 verifying");
    verify_unseen_writers(run, evaluation, backend);
    std::fflush(stdout);
    if (temporary) {
      print_note("nothing is kept; add --out RUN for the model and a report with pictures");
    } else {
      report_evaluation(report_of(run), {run}, evaluation, Label::skilled);
    }
    return Exit::done;
  }

 private:
  BackendFlags backend_;
  std::string out_;
  int64_t steps_ = 400;
};

}  // namespace

Action demo_command(CLI::App& app) { return action_of<Demo>(app); }

}  // namespace paraph
