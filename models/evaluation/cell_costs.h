// Where two scans differ, by a network that matches local features.
#pragma once

#include <filesystem>
#include <vector>

#include "models/run/model.h"

namespace paraph {

// One scan's side of a match: a grid over the network's input.
struct CellCosts {
  int height;
  int width;
  std::vector<float> costs;
  std::vector<float> ink;

  // Between the cells' centres, at shares of the input's height and width. Cells count by their
  // ink, as they do in the distance.
  float at(double down, double right) const;
};

struct NearestMatch {
  int reference;
  float distance;
  CellCosts of_query;
  CellCosts of_reference;
};

// For each query. A model that does not match scans cell by cell is an InputError.
std::vector<NearestMatch> nearest_matches(const Model& model,
                                          const std::vector<std::filesystem::path>& references,
                                          const std::vector<std::filesystem::path>& queries,
                                          const Backend& backend);

}  // namespace paraph
