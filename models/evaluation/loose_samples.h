#pragma once

#include <exception>
#include <filesystem>
#include <span>
#include <vector>

#include <optional>
#include "models/data/progress.h"
#include "models/evaluation/trace_kinds.h"
#include "models/nets/feed.h"

namespace paraph {

// Signatures that come as single files and not in a corpus, read as a verifier needs them.
class LooseSamples {
 public:
  // Reads on all threads. A file that cannot be used does not stop the others.
  LooseSamples(const Verifier& verifier, std::span<const std::filesystem::path> files,
               const Progress& progress = {});

  // Throws the InputError of that file, if it had one.
  void expect_usable(int file) const;

  bool are_equal(int first, int second) const;

  // Empty unless the file was read as a pen trace.
  std::optional<TraceKind> trace_kind(int file) const { return trace_kinds_[file]; }

  Samples samples() const { return {pixels_, features_}; }

 private:
  size_t sample_size_;
  std::vector<uint8_t> pixels_;
  std::vector<float> features_;
  std::vector<std::exception_ptr> errors_;
  std::vector<std::optional<TraceKind>> trace_kinds_;
};

}  // namespace paraph
