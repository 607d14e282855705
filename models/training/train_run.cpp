#include "models/training/train_run.h"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "kernels/errors.h"
#include "models/data/files.h"
#include "models/run/run_save.h"
#include "models/training/initial_model.h"
#include "models/training/request_record.h"
#include "models/training/run_writer.h"
#include "models/training/training_data.h"

namespace paraph {
namespace {

using Clock = std::chrono::steady_clock;
using IfPresent = TrainRequest::IfPresent;

// Saving changes no result, so unlike validation it may go by the clock.
constexpr auto time_between_saves = std::chrono::minutes(1);
constexpr int progress_units = 10000;

std::optional<Model> initial_model_for(const TrainRequest& request, const RunFiles& files) {
  if (request.init.empty()) return std::nullopt;
  std::error_code absent;
  if (equivalent(request.init, files.folder, absent) ||
      equivalent(request.init, files.model, absent)) {
    throw InputError(
        fmt::format("{}: the run would replace the weights that it starts from; name another --out",
                    request.init.string()));
  }
  return load_initial_model(request.init);
}

void expect_room_for(const TrainRequest& request, const RunFiles& files) {
  if (request.if_present == IfPresent::overwrite) return;
  if (!files.holds_work()) {
    // It must be ours to replace.
    if (has_record(files)) load_record(files);
    return;
  }
  if (request.if_present == IfPresent::resume && has_record(files)) return;
  throw InputError(fmt::format("{}: holds a run's files already; {}", files.folder.string(),
                               has_record(files)
                                   ? "add --resume or --overwrite"
                                   : "with no run.json it cannot be resumed, so add --overwrite"));
}

// Of what the run trains or validates on, and of what the run that it starts from did.
std::set<Fingerprint> fingerprints_seen(const Corpus& corpus, const Split& split,
                                        const std::filesystem::path& init) {
  std::set<Fingerprint> seen = load_fingerprints(init);
  for (const std::vector<int>* writers : {&split.train, &split.validation}) {
    for (const int sample : samples_of(corpus, *writers)) {
      seen.insert(corpus.samples[sample].fingerprint);
    }
  }
  seen.erase(Fingerprint{});
  return seen;
}

// The model decides. It is not read while a checkpoint could replace it, damaged or not.
bool has_finished(const RunFiles& files, const RunRecord& record) {
  return exists(files.model) && (record.finished || !exists(files.checkpoint)) &&
         load_model(files.model).is_finished;
}

void restore(Trainer& trainer, const std::filesystem::path& file) {
  const Safetensors checkpoint = read_safetensors(file);
  naming_file(file, [&] { trainer.restore(checkpoint); });
}

TrainResult::End run_steps(Trainer& trainer, RunWriter& writer, const TrainObserver& observer) {
  using End = TrainResult::End;
  auto saved_at = Clock::now();
  while (true) {
    const std::optional<Validation> validation = trainer.advance();
    if (validation && observer.validated) observer.validated(*validation);
    if (observer.progress) {
      observer.progress("training", std::llround(trainer.progress() * progress_units),
                        progress_units);
    }
    if (trainer.is_finished()) {
      writer.finish(trainer);
      return End::finished;
    }
    if (observer.should_stop && observer.should_stop()) {
      return writer.save_for_resuming(trainer) ? End::saved : End::dropped;
    }
    if (Clock::now() - saved_at > time_between_saves) {
      writer.save_for_resuming(trainer);
      saved_at = Clock::now();
    }
  }
}

}  // namespace

TrainResult train_run(const TrainRequest& request, const Backend& backend,
                      const TrainObserver& observer) {
  const auto note = [&](const std::string& text) {
    if (observer.note) observer.note(text);
  };
  const RunFiles files(request.out);
  const RunLock lock(files.folder);
  recover_from_crash(files);
  expect_room_for(request, files);

  const std::optional<Model> initial = initial_model_for(request, files);
  const bool continues = request.if_present == IfPresent::resume && has_record(files);
  const RunRecord stored = continues ? load_record(files) : RunRecord{};
  const ListingRules rules = continues ? listing_rules_in(stored.settings) : ListingRules::current;
  Corpus corpus = corpus_for(request, rules, observer.progress);
  const Split split = split_for(request, corpus, continues);
  const RunRecord record = record_of(request, backend, rules, corpus, split, initial);
  if (continues) expect_same_run(files, stored, record);
  if (continues && has_finished(files, stored)) {
    RunWriter(files, stored, {}, true).tidy_finished_run();
    note("the run is finished already");
    return {TrainResult::End::finished};
  }

  Trainer trainer(*request.network, request.recipe, backend, corpus, split, request.seed,
                  initial ? &*initial : nullptr);
  const bool resumes = continues && exists(files.checkpoint);
  if (resumes) restore(trainer, files.checkpoint);
  RunWriter writer(files, record, fingerprints_seen(corpus, split, request.init), resumes);
  for (const std::string& text : corpus.notes) note(text);
  note(fmt::format("{} signatures; writers: {} to train, {} to validate, {} to test",
                   corpus.samples.size(), split.train.size(), split.validation.size(),
                   split.test.size()));
  if (initial) std::ranges::for_each(notes_on(*initial, corpus, split), note);
  if (trainer.forgeries() == Label::random) note(std::string(no_forgeries_caveat));
  if (request.if_present == IfPresent::resume) {
    note(resumes ? fmt::format("resuming after step {}", trainer.steps_done())
                 : "nothing was saved there to resume, so the run starts from step 0");
  }
  if (const std::string changes = changes_between(stored.ran_on, record.ran_on);
      resumes && !changes.empty()) {
    note(changes + ": the weights may differ from those of an uninterrupted run");
  }

  writer.begin();
  if (observer.started) observer.started();
  try {
    const TrainResult::End end = run_steps(trainer, writer, observer);
    if (end != TrainResult::End::finished) return {end, trainer.history()};
    Trial validation = trainer.best_trial();
    return {end, trainer.history(), std::move(corpus), std::move(validation)};
  } catch (const TrainingFailed&) {
    writer.save_results(trainer);
    throw;
  }
}

}  // namespace paraph
