#include "models/training/run_writer.h"

#include <fmt/core.h>

#include <utility>

#include "engine/atomic_file.h"
#include "models/run/report_files.h"
#include "models/run/run_save.h"

namespace paraph {
namespace {

std::string metrics_csv(const std::vector<Validation>& history) {
  std::string text = "step,images,seconds,learning_rate,loss,validation_eer\n";
  for (const Validation& row : history) {
    text += fmt::format("{},{},{:.2f},{:.6g},{:.6g},{:.6g}\n", row.step, row.images, row.seconds,
                        row.learning_rate, row.loss, row.eer);
  }
  return text;
}

}  // namespace

RunWriter::RunWriter(RunFiles files, RunRecord record, std::set<Fingerprint> seen, bool continues)
    : files_(std::move(files)),
      record_(std::move(record)),
      seen_(std::move(seen)),
      has_older_run_(!continues) {}

void RunWriter::begin() {
  if (!files_.holds_work()) save(nullptr);
}

bool RunWriter::save_for_resuming(Trainer& trainer) {
  if (has_older_run_ && trainer.history().empty() && exists(files_.model)) return false;
  save(&trainer, trainer.checkpoint());
  return true;
}

void RunWriter::save_results(const Trainer& trainer) {
  if (!trainer.history().empty()) save(&trainer);
}

void RunWriter::finish(const Trainer& trainer) {
  record_.finished = true;
  save(&trainer);
}

void RunWriter::tidy_finished_run() {
  if (!std::exchange(record_.finished, true) || exists(files_.checkpoint)) save(nullptr);
}

void RunWriter::save(const Trainer* trainer, const std::optional<Safetensors>& checkpoint) try {
  const RunSave next(files_);
  const RunFiles& staged = next.files();
  if (checkpoint) {
    write_safetensors(staged.checkpoint, *checkpoint);
  } else if (exists(files_.checkpoint) && (has_older_run_ || record_.finished)) {
    RunSave::drop(staged.checkpoint);
  }
  if (trainer != nullptr && !trainer->history().empty()) {
    write_atomically(staged.metrics, {metrics_csv(trainer->history())});
    save_model(staged.model, trainer->best_model());
    save_fingerprints(staged, seen_);
  } else if (has_older_run_) {
    if (exists(files_.metrics)) RunSave::drop(staged.metrics);
    if (exists(files_.fingerprints)) RunSave::drop(staged.fingerprints);
  }
  if (has_older_run_) remove_reports(files_.folder);
  next.commit(record_);
  has_older_run_ = false;
} catch (const std::system_error& error) {
  const bool can_resume = !has_older_run_ && exists(files_.checkpoint);
  throw std::runtime_error(
      fmt::format("{}: not saved: {}. {}", files_.folder.string(), error.code().message(),
                  can_resume ? "The previous checkpoint is kept; go on from it with --resume"
                             : "What the folder held is kept"));
}

}  // namespace paraph
