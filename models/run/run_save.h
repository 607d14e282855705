// A save replaces several files, and a crash must leave all of the old ones or all of the new.
//
// So they are first written to a hidden folder, run.json last, and then moved out of it, the model
// first and run.json last. The save has happened once that folder holds a run.json and no model.
// Readers go by that rule, and the next trainer completes or discards what a crash left.
#pragma once

#include "models/run/run_folder.h"

namespace paraph {

// Needs the run's lock. A save that is not committed changes nothing.
class RunSave {
 public:
  explicit RunSave(const RunFiles& run);
  ~RunSave();
  RunSave(const RunSave&) = delete;
  RunSave& operator=(const RunSave&) = delete;

  // Where to write the new files. Those that are not written stay as they are.
  const RunFiles& files() const { return staged_; }
  // Takes one of `files()` but the model or the record, and removes that file from the run.
  static void drop(const std::filesystem::path& file);
  void commit(const RunRecord& record) const;

 private:
  RunFiles run_;
  RunFiles staged_;
};

// Completes or discards a save that was cut short, and removes half-written files. Needs the lock.
void recover_from_crash(const RunFiles& run);

}  // namespace paraph
