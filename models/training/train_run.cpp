#include "models/training/train_run.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <chrono>
#include <utility>

#include "kernels/errors.h"
#include "models/data/listing.h"
#include "models/evaluation/metrics.h"
#include "models/run/run_save.h"
#include "models/training/initial_model.h"
#include "models/training/run_writer.h"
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

std::string fingerprint(const NamedTensors& weights) {
  uint64_t hash = 0;
  for (const auto& [name, tensor] : weights) {
    hash = XXH3_64bits_withSeed(tensor.raw_bytes().data(), tensor.raw_bytes().size(), hash);
  }
  return fmt::format("{:016x}", hash);
}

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

Corpus corpus_for(const TrainRequest& request, ListingRules rules, const Progress& progress) {
  const Network& network = *request.network;
  if (request.features > 0 && !is_one_row(request.recipe.preprocessing)) {
    throw InputError(
        fmt::format("--features: {} takes {}, not global features", network.name,
                    takes_scans(request.recipe.preprocessing) ? "scans" : "time functions"));
  }
  Corpus listed = list_corpus(request.data, request.recipe.preprocessing,
                              request.features > 0 ? request.features : network.width, rules);
  return read_whole_corpus(std::move(listed), request.data.front(), network.height, progress);
}

// A lone validation writer with one signature, or with no forgeries, cannot set a threshold.
void fill_validation(Split& split, const Corpus& corpus) {
  const auto can_set_threshold = [&] {
    const Trial trial = list_decisions(corpus, split.validation, {});
    return separation(trial.decisions, Label::skilled) ||
           separation(trial.decisions, Label::random);
  };
  while (split.train.size() > 2 && !can_set_threshold()) {
    const auto richest = std::ranges::max_element(
        split.train, {}, [&](int writer) { return corpus.writers[writer].genuine.size(); });
    if (corpus.writers[*richest].genuine.size() < 2) return;
    split.validation.insert(std::ranges::upper_bound(split.validation, *richest), *richest);
    split.train.erase(richest);
  }
}

Split split_for(const TrainRequest& request, const Corpus& corpus, bool continues) {
  const auto* fold = std::get_if<Fold>(&request.division);
  Split split = fold != nullptr
                    ? split_fold(corpus, *fold, request.split_seed)
                    : split_writers(corpus, std::get<Shares>(request.division), request.split_seed);
  fill_validation(split, corpus);
  // With too few writers to resume, the record will name what has changed.
  const bool has_too_few = continues && request.training_writers > std::ssize(split.train);
  if (request.training_writers == 0 || has_too_few) return split;
  return with_training_writers(split, request.training_writers, request.split_seed);
}

RunRecord record_of(const TrainRequest& request, const Backend& backend, const Corpus& corpus,
                    const Split& split, const std::optional<Model>& initial) {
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
  if (initial) {
    record.settings.insert(
        {{"init", fingerprint(initial->weights)}, {"init-file", absolute(request.init)}});
  }
  for (const auto& root : request.data) record.data.push_back(absolute(root));
  record.test_samples = hashes_of(corpus, split.test);
  return record;
}

using Settings = std::map<std::string, std::string>;

// Such as "seed was 0, not 1". A setting that is newer than the run has not changed, and a file may
// move.
std::string changes_between(const Settings& before, const Settings& now) {
  std::string changes;
  for (const auto& [name, value] : now) {
    const auto old = before.find(name);
    if (name == "init" && (old == before.end() || old->second != value)) {
      return "it did not start from these weights";
    }
    if (name == "init-file" || old == before.end() || old->second == value) continue;
    const auto shown = [](const std::string& text) { return text.empty() ? "unset" : text; };
    changes += changes.empty() ? "" : "; ";
    changes += name == "data"
                   ? "the data is not the same"
                   : fmt::format("{} was {}, not {}", name, shown(old->second), shown(value));
  }
  return changes;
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

// The model decides. It is not read while a checkpoint could replace it, damaged or not.
bool has_finished(const RunFiles& files, const RunRecord& record) {
  return exists(files.model) && (record.finished || !exists(files.checkpoint)) &&
         load_model(files.model).is_finished;
}

void restore(Trainer& trainer, const std::filesystem::path& file) {
  const Safetensors checkpoint = read_safetensors(file);
  try {
    trainer.restore(checkpoint);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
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
  RunRecord record = record_of(request, backend, corpus, split, initial);
  if (rules == ListingRules::current) record.settings.emplace(listing_setting, "2");
  const RunRecord& before = continues ? stored : record;
  if (const std::string changes = changes_between(before.settings, record.settings);
      !changes.empty()) {
    throw InputError(fmt::format("{}: cannot resume: {}", files.folder.string(), changes));
  }
  if (continues && has_finished(files, before)) {
    RunWriter(files, before, true).tidy_finished_run();
    note("the run is finished already");
    return {TrainResult::End::finished};
  }

  Trainer trainer(*request.network, request.recipe, backend, corpus, split, request.seed,
                  initial ? &*initial : nullptr);
  const bool resumes = continues && exists(files.checkpoint);
  if (resumes) restore(trainer, files.checkpoint);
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
  if (const std::string changes = changes_between(before.ran_on, record.ran_on);
      resumes && !changes.empty()) {
    note(changes + ": the weights may differ from those of an uninterrupted run");
  }

  RunWriter writer(files, record, resumes);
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
