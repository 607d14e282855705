#pragma once

#include <optional>

#include "models/run/run_folder.h"
#include "models/training/trainer.h"

namespace paraph {

// Puts a trainer's work in a folder whose lock is held. Each save happens whole or not at all, and
// an older run stays until the first.
class RunWriter {
 public:
  // Unless it `continues` the run that is there, that is an older one.
  RunWriter(RunFiles files, RunRecord record, std::set<Fingerprint> seen, bool continues);

  // Records the settings if that replaces no work, so that even a run with no checkpoint resumes.
  void begin();
  // Returns false, and leaves an older model alone, while there is none to put in its place.
  bool save_for_resuming(Trainer& trainer);
  void save_results(const Trainer& trainer);
  void finish(const Trainer& trainer);
  // For a run whose model is finished, in case its other files do not say so.
  void tidy_finished_run();

 private:
  void save(const Trainer* trainer, const std::optional<Safetensors>& checkpoint = {});

  RunFiles files_;
  RunRecord record_;
  std::set<Fingerprint> seen_;
  bool has_older_run_;
};

}  // namespace paraph
