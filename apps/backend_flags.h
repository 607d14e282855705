#pragma once

#include <map>
#include <string>
#include <vector>

#include "apps/command.h"
#include "models/nets/backend.h"

namespace paraph {

// --threads, which takes effect as it is parsed.
void add_threads_flag(CLI::App& app);

// --device and --threads.
class DeviceFlags {
 public:
  explicit DeviceFlags(CLI::App& app);

  bool is_auto() const { return device_ == "auto"; }
  // `auto` takes a GPU if there is one, and otherwise says why not in `reason`.
  Device& device(std::string* reason = nullptr) const;

 private:
  std::string device_ = "auto";
};

// Those, and --precision, --variant, --no-fuse and --branches.
class BackendFlags {
 public:
  explicit BackendFlags(CLI::App& app);

  // `auto` keeps a job of a few `files` on the CPU, which ends before a GPU has started.
  Backend backend(size_t files = SIZE_MAX) const;
  // Such as "on the CPU in bf16, 2 threads", with the reason if `auto` had no choice.
  std::string describe(const Backend& backend) const;
  // Tells that on standard error, if `auto` looked for a GPU for a job of this many `files`.
  void note_choice(const Backend& backend, size_t files = SIZE_MAX) const;

  // For resuming: what was not asked for is as a run's record has it, where this machine allows.
  Backend backend_as(std::map<std::string, std::string> ran_on) const;

 private:
  DType precision(DType if_auto) const;

  DeviceFlags device_;
  std::string precision_ = "auto";
  std::vector<std::string> variants_;
  bool no_fuse_ = false;
  bool in_branches_ = false;
};

}  // namespace paraph
