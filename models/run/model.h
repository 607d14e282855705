// model.safetensors: all that is needed to verify a signature. People pass it on, so it holds no
// path, and nothing from which a signature could be drawn.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/host_tensor.h"
#include "models/nets/backend.h"
#include "models/nets/verifier.h"

namespace paraph {

constexpr int model_format = 1;

constexpr std::string_view no_forgeries_caveat =
    "the validation writers had no forgeries: the threshold keeps out other writers' own "
    "signatures, not imitations";

constexpr std::string_view trained_elsewhere_caveat =
    "these weights were trained or changed outside Paraph: writers that they saw there may count "
    "as unseen";

struct WriterNames {
  std::vector<std::string> train;
  std::vector<std::string> validation;
  std::vector<std::string> test;
};

struct Model {
  Verifier verifier;
  NamedTensors weights;
  std::map<int, float> thresholds;  // by number of references
  WriterNames writers;
  std::set<uint64_t> seen;  // the content hashes of all that it trained or validated on
  bool is_finished = true;
  bool calibrated_on_forgeries = true;
  bool trained_elsewhere = false;  // so it may have seen more

  // What whoever relies on its verdicts should know, a line each.
  std::vector<std::string> caveats() const;

  // The one calibrated for the nearest number of references; of two, that for more.
  float threshold_for(int references) const;
  Parameters parameters_on(const Backend& backend) const;
};

void save_model(const std::filesystem::path& file, const Model& model);

// From a run's folder or from the file itself. Throws an InputError with the cause.
Model load_model(const std::filesystem::path& run);

// For a run to start from. The model may lack thresholds, or be bare tensors with a null network.
Model load_initial_model(const std::filesystem::path& run);

}  // namespace paraph
