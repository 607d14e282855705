// A stored model on a user's own files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/data/progress.h"
#include "models/nets/backend.h"
#include "models/run/model.h"

namespace paraph {

struct Verdict {
  std::filesystem::path query;
  float distance;
  bool is_genuine;
};

inline const char* verdict_name(const Verdict& verdict) {
  return verdict.is_genuine ? "genuine" : "forged";
}

struct Verification {
  float threshold;
  std::vector<Verdict> verdicts;
  std::vector<std::string> errors;  // one for each query that could not be read
  std::vector<std::string> notes;
};

// A reference that cannot be read is an InputError. A bad query does not stop the others.
Verification verify(const Model& model, const std::vector<std::filesystem::path>& references,
                    const std::vector<std::filesystem::path>& queries, const Backend& backend,
                    const Progress& progress = {});

}  // namespace paraph
