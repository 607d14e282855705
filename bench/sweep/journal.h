// What a sweep has found so far, as a file of JSON lines that outlives the process.
//
// A hang or a GPU fault ends the process. The entry in hand is then still in JOURNAL.running, and
// tools/gpu-check moves it into the journal as "hung" or "crashed" before it starts the sweep
// again.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "bench/cold_timer.h"
#include "engine/profile/roofline.h"

namespace paraph {

// One variant of one launch.
struct Entry {
  std::string_view model;
  std::string shape;
  const Launch& launch;
  bool is_default;
};

struct Finding {
  std::string_view status;   // "reference", "passed", "wrong" or "abandoned"
  std::string_view against;  // the reference's name
  double error = 0;
  std::optional<ColdTime> time;
};

class Journal {
 public:
  // Reads what is already there. A variant has `hang_seconds` for its check and its timing.
  Journal(std::filesystem::path file, int hang_seconds);

  bool has(const Entry& entry) const;
  // False if it went wrong on this shape, or has ended the process on several others.
  bool may_run(const Entry& entry) const;
  void add(const Entry& entry, const Finding& finding);

  bool has_ceilings() const { return has_ceilings_; }
  void add_ceilings(const Roofline& ceilings, DType precision);

  // Runs `work`, which waits for the device, and leaves the blame with `entry` if it never returns.
  void watch(const Entry& entry, const Device::Work& work) const;

 private:
  void append(const std::string& line);
  void take_in(const std::string& line);

  std::filesystem::path file_;
  int hang_seconds_;
  bool has_ceilings_ = false;
  std::map<std::string, bool> is_sound_;  // by entry
  std::map<std::string, int> losses_;     // by kernel and variant
};

}  // namespace paraph
