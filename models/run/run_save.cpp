#include "models/run/run_save.h"

#include "engine/atomic_file.h"
#include "models/run/report_files.h"

namespace paraph {
namespace {

// Completes a save that has happened, and discards one that has not.
void settle_last_save(const RunFiles& run) {
  const RunFiles staged = run.staged();
  if (run.has_unsettled_save()) {
    for (const auto file :
         {&RunFiles::checkpoint, &RunFiles::metrics, &RunFiles::fingerprints, &RunFiles::record}) {
      if (!exists(staged.*file)) continue;
      if (is_empty(staged.*file)) {
        remove(run.*file);
      } else {
        rename_durably(staged.*file, run.*file);
      }
    }
  }
  // Before the model, whose absence would make it count.
  remove(staged.record);
  remove_all(staged.folder);
}

}  // namespace

RunSave::RunSave(const RunFiles& run) : run_(run), staged_(run.staged()) {
  create_directory(staged_.folder);
}

RunSave::~RunSave() {
  try {
    settle_last_save(run_);
  } catch (const std::exception&) {
    // The error on its way out is the one to report, and the next trainer tries again.
    return;
  }
}

// An empty file stands for one to remove.
void RunSave::drop(const std::filesystem::path& file) { write_atomically(file, {}); }

void RunSave::commit(const RunRecord& record) const {
  save_record(staged_, record);
  if (exists(staged_.model)) rename_durably(staged_.model, run_.model);
  settle_last_save(run_);
}

void recover_from_crash(const RunFiles& run) {
  settle_last_save(run);
  for (const auto& file : {run.model, run.checkpoint, run.metrics, run.fingerprints, run.record,
                           report_of(run.folder)}) {
    remove(partial_path(file));
  }
}

}  // namespace paraph
