#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>
#include "models/data/fingerprint.h"

namespace paraph {

struct RunFiles {
  explicit RunFiles(const std::filesystem::path& run)
      : folder(run),
        model(run / "model.safetensors"),
        checkpoint(run / "resume.safetensors"),
        metrics(run / "metrics.csv"),
        fingerprints(run / "fingerprints.txt"),
        record(run / "run.json") {}

  std::filesystem::path folder;
  std::filesystem::path model;
  std::filesystem::path checkpoint;  // only while the run is unfinished
  std::filesystem::path metrics;
  std::filesystem::path fingerprints;  // not for feature tables
  std::filesystem::path record;

  // A record alone holds no work: that run was stopped before it had saved any.
  bool holds_work() const {
    return exists(model) || exists(checkpoint) || exists(metrics) || exists(fingerprints);
  }
  // Where a save is put together; see run_save.h.
  RunFiles staged() const { return RunFiles(folder / ".saving"); }
  // It has happened, and some of its files have yet to be moved.
  bool has_unsettled_save() const { return exists(staged().record) && !exists(staged().model); }
};

using Settings = std::map<std::string, std::string>;

// run.json: what a run was given. It stays out of the model file, which people pass on.
struct RunRecord {
  std::vector<std::filesystem::path> data;  // absolute
  Settings settings;
  Settings ran_on;                  // may change when a run is resumed
  bool finished = false;            // for whoever reads the file; the model is what decides
  std::set<uint64_t> test_samples;  // content hashes
  std::filesystem::path init;       // absolute; empty unless it started from earlier weights
};

void save_record(const RunFiles& files, const RunRecord& record);
bool has_record(const RunFiles& files);
RunRecord load_record(const RunFiles& files);

// fingerprints.txt: those of all that the run trained or validated on, a line each. Each is a rough
// sketch of a signature, so they stay out of the model file too.
void save_fingerprints(const RunFiles& files, const std::set<Fingerprint>& fingerprints);
// None unless `run` is a folder that holds some.
std::set<Fingerprint> load_fingerprints(const std::filesystem::path& run);

// Makes the folder, and keeps other trainers out of it while this lives.
class RunLock {
 public:
  explicit RunLock(const std::filesystem::path& folder);
  ~RunLock();
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;

 private:
  std::filesystem::path folder_;
  bool made_folder_;
  int descriptor_;
};

}  // namespace paraph
