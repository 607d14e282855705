#include "models/training/train_run.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <chrono>
#include <utility>

#include "engine/atomic_file.h"
#include "kernels/errors.h"
#include "models/run/report_files.h"
#include "models/run/run_folder.h"
#include "models/training/study.h"

namespace paraph {
namespace {

using Clock = std::chrono::steady_clock;
using IfPresent = TrainRequest::IfPresent;

// Saving changes no result, so unlike validation it may go by the clock.
constexpr auto time_between_saves = std::chrono::minutes(1);
constexpr int progress_units = 10000;

std::string fingerprint(const Corpus& corpus) {
  std::vector<uint64_t> words;
  for (const Sample& sample : corpus.samples) {
    words.insert(words.end(), {sample.hash, static_cast<uint64_t>(sample.writer), sample.forged});
  }
  return fmt::format("{:016x}", XXH3_64bits(words.data(), words.size() * sizeof(uint64_t)));
}

Corpus corpus_for(const TrainRequest& request, const Progress& progress) {
  const Network& network = *request.network;
  if (request.features > 0 && takes_scans(request.recipe.preprocessing)) {
    throw InputError(fmt::format("--features: {} takes scans, not pen traces", network.name));
  }
  return load_corpus(request.data, request.recipe.preprocessing, network.height,
                     request.features > 0 ? request.features : network.width, progress);
}

Split split_for(const TrainRequest& request, const Corpus& corpus) {
  const auto* fold = std::get_if<Fold>(&request.division);
  Split split = fold != nullptr
                    ? split_fold(corpus, *fold, request.split_seed)
                    : split_writers(corpus, std::get<Shares>(request.division), request.split_seed);
  if (request.training_writers == 0) return split;
  return with_training_writers(split, request.training_writers, request.split_seed);
}

RunRecord record_of(const TrainRequest& request, const Backend& backend, const Corpus& corpus,
                    const Split& split) {
  RunRecord record{.settings = settings_of(request.recipe),
                   .ran_on = {{"device", backend.device.info().name},
                              {"precision", std::string(name_of(backend.precision))},
                              {"threads", std::to_string(cpu_threads())},
                              {"fused", fmt::format("{}", backend.plan.fuse)},
                              {"variants", backend.plan.variants.text()}}};
  record.settings.insert(
      {{"model", std::string(request.network->name)},
       {"input", fmt::format("{}x{}", corpus.height, corpus.width)},
       {"split",
        std::visit([](const auto& division) { return text_of(division); }, request.division)},
       {"split-seed", std::to_string(request.split_seed)},
       {"train-writers", std::to_string(split.train.size())},
       {"seed", std::to_string(request.seed)},
       {"data", fingerprint(corpus)}});
  for (const auto& root : request.data) record.data.push_back(absolute(root));
  record.test_samples = hashes_of(corpus, split.test);
  return record;
}

void expect_same_settings(const RunFiles& files, RunRecord before, const RunRecord& now) {
  std::string changes;
  for (const auto& [name, value] : now.settings) {
    if (before.settings[name] == value) continue;
    changes += changes.empty() ? "" : "; ";
    changes += name == "data"
                   ? "the data is not the same"
                   : fmt::format("{} was {}, not {}", name, before.settings[name], value);
  }
  if (changes.empty()) return;
  throw InputError(fmt::format("{}: cannot resume: {}", files.folder.string(), changes));
}

std::string metrics_csv(const std::vector<Validation>& history) {
  std::string text = "step,images,seconds,learning_rate,loss,validation_eer\n";
  for (const Validation& row : history) {
    text += fmt::format("{},{},{:.2f},{:.6g},{:.6g},{:.6g}\n", row.step, row.images, row.seconds,
                        row.learning_rate, row.loss, row.eer);
  }
  return text;
}

// Puts a trainer's work in the folder. An older run stays whole until the first save.
class RunWriter {
 public:
  RunWriter(RunFiles files, RunRecord record, bool continues)
      : files_(std::move(files)), record_(std::move(record)), has_older_run_(!continues) {}

  // Returns false, and leaves an older model alone, while there is none to put in its place.
  bool save_for_resuming(Trainer& trainer) {
    if (has_older_run_ && trainer.history().empty() && exists(files_.model)) return false;
    const Safetensors checkpoint = trainer.checkpoint();
    claim_folder();
    write_safetensors(files_.checkpoint, checkpoint);
    save_results(trainer);
    return true;
  }

  void save_results(const Trainer& trainer) {
    if (trainer.history().empty()) return;
    const Model model = trainer.best_model();
    claim_folder();
    write_atomically(files_.metrics, {metrics_csv(trainer.history())});
    save_model(files_.model, model);
  }

  void finish(const Trainer& trainer) {
    save_results(trainer);
    record_.finished = true;
    save_record(files_, record_);
    remove(files_.checkpoint);
  }

 private:
  // Files of two runs never stand side by side.
  void claim_folder() {
    if (std::exchange(has_older_run_, false)) {
      for (const auto& file : {files_.model, files_.checkpoint, files_.metrics}) remove(file);
      remove_reports(files_.folder);
    }
    save_record(files_, record_);
  }

  RunFiles files_;
  RunRecord record_;
  bool has_older_run_;
};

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
  const bool may_replace = request.if_present == IfPresent::overwrite ||
                           (request.if_present == IfPresent::resume && exists(files.record));
  if (files.holds_a_run() && !may_replace) {
    throw InputError(fmt::format("{}: holds a run's files already; add --resume or --overwrite",
                                 files.folder.string()));
  }

  Corpus corpus = corpus_for(request, observer.progress);
  const Split split = split_for(request, corpus);
  const RunRecord record = record_of(request, backend, corpus, split);
  if (request.if_present == IfPresent::resume && files.holds_a_run()) {
    const RunRecord before = load_record(files);
    expect_same_settings(files, before, record);
    if (before.finished) {
      note("the run is finished already");
      return {TrainResult::End::finished};
    }
  }

  Trainer trainer(*request.network, request.recipe, backend, corpus, split, request.seed);
  const bool resumes = request.if_present == IfPresent::resume && exists(files.checkpoint);
  if (resumes) trainer.restore(read_safetensors(files.checkpoint));
  for (const std::string& text : corpus.notes) note(text);
  note(fmt::format("{} signatures; writers: {} to train, {} to validate, {} to test",
                   corpus.samples.size(), split.train.size(), split.validation.size(),
                   split.test.size()));
  if (trainer.forgeries() == Label::random) note(std::string(no_forgeries_caveat));
  if (request.if_present == IfPresent::resume) {
    note(resumes ? fmt::format("resuming after step {}", trainer.steps_done())
                 : "nothing was saved there to resume, so the run starts from step 0");
  }

  if (observer.started) observer.started();
  RunWriter writer(files, record, resumes);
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
