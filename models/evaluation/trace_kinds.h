#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/data/trace.h"

namespace paraph {

// What the tablet recorded.
struct TraceKind {
  bool rate_is_assumed = false;
  bool has_pressure = false;
};

TraceKind kind_of(const PenTrace& trace, const std::filesystem::path& path);

// Sees to it that the traces of one verdict can be compared.
class TraceKinds {
 public:
  // An assumed rate errs alike in all traces of one tablet, but against a true clock it makes a
  // genuine signature too fast or too slow. So the two do not mix: that is an InputError.
  void admit(const std::filesystem::path& path, TraceKind kind);

  std::vector<std::string> notes() const;

 private:
  std::filesystem::path first_;
  bool rate_is_assumed_ = false;
  std::filesystem::path with_pressure_;
  std::filesystem::path without_pressure_;
};

}  // namespace paraph
