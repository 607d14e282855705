#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/data/preprocess.h"

namespace paraph {

// Sees to it that the traces of one verdict can be compared. Other input passes.
class TraceKinds {
 public:
  explicit TraceKinds(Preprocessing preprocessing) : preprocessing_(preprocessing) {}

  // An assumed rate errs alike in all traces of one tablet, but against a true clock it makes a
  // genuine signature too fast or too slow. So the two do not mix: that is an InputError.
  void admit(const std::filesystem::path& path);

  std::vector<std::string> notes() const;

 private:
  Preprocessing preprocessing_;
  std::filesystem::path first_;
  bool rate_is_assumed_ = false;
  std::filesystem::path with_pressure_;
  std::filesystem::path without_pressure_;
};

}  // namespace paraph
