// What a report is about, and its sections. Each section is a file of this folder and returns HTML.
#pragma once

#include <string>

#include "models/evaluation/evaluate.h"
#include "models/run/run_folder.h"

namespace paraph {

struct Subject {
  enum class Writers { validation, test, other_data };

  std::filesystem::path run;  // a folder, or a model file alone
  const Model& model;
  std::optional<RunRecord> record;
  const Corpus& corpus;
  const Trial& trial;
  Writers writers;
  float threshold;
  std::optional<Scores> skilled;
  std::optional<Scores> random;
  Label forgeries;  // of the main figures; Label::genuine if there are none
  bool first_references = false;
  QueryChange query_change = QueryChange::none;

  std::optional<Scores> scores_against(Label kind) const {
    if (kind == Label::genuine) return std::nullopt;
    return kind == Label::skilled ? skilled : random;
  }

  // The signature that is followed through preprocessing and the network.
  int example() const { return trial.reference_sets.at(0).at(0); }
};

std::string summary(const Subject& subject);
std::string training_curves(const Subject& subject);
std::string distance_histograms(const Subject& subject);
std::string confusion_matrix(const Subject& subject);
std::string error_curves(const Subject& subject);
std::string writer_errors(const Subject& subject);
std::string worst_mistakes(const Subject& subject);
std::string preprocessing_stages(const Subject& subject);
std::string feature_maps(const Subject& subject, Parameters& trained);
// Leaves `parameters` untrained.
std::string embedding_maps(const Subject& subject, Parameters& parameters);
std::string settings(const Subject& subject);

}  // namespace paraph
