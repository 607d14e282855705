#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace paraph {

struct RunFiles {
  explicit RunFiles(const std::filesystem::path& run)
      : folder(run),
        model(run / "model.safetensors"),
        checkpoint(run / "resume.safetensors"),
        metrics(run / "metrics.csv"),
        record(run / "run.json") {}

  std::filesystem::path folder;
  std::filesystem::path model;
  std::filesystem::path checkpoint;  // only while the run is unfinished
  std::filesystem::path metrics;
  std::filesystem::path record;

  // A record alone holds no work: that run was stopped before it had saved any.
  bool holds_work() const { return exists(model) || exists(checkpoint) || exists(metrics); }
  // Where a save is put together; see run_save.h.
  RunFiles staged() const { return RunFiles(folder / ".saving"); }
};

// run.json: what a run was given. It stays out of the model file, which people pass on.
struct RunRecord {
  std::vector<std::filesystem::path> data;  // absolute
  std::map<std::string, std::string> settings;
  std::map<std::string, std::string> ran_on;  // may change when a run is resumed
  bool finished = false;            // for whoever reads the file; the model is what decides
  std::set<uint64_t> test_samples;  // content hashes
};

void save_record(const RunFiles& files, const RunRecord& record);
bool has_record(const RunFiles& files);
RunRecord load_record(const RunFiles& files);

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
