#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "engine/layers.h"
#include "models/nets/recipe.h"

namespace paraph {

struct Network {
  std::string_view name;
  int height;  // 1 for a vector of features
  int width;
  int profile_images;  // the batch that it is timed on
  // From [samples][height][width][1] to each sample's encoding: one embedding, or for a network
  // with its own head any tensors. It runs once a sample, however many pairs that is in.
  std::function<Tensors(Layers&, Tensor)> encode;
  std::vector<Recipe> recipes;
  // Optional: from the encodings of each pair to [pairs][1] logits that it is forged, one tensor
  // for each of `logit_weights`.
  std::function<Tensors(Layers&, const Tensors& reference, const Tensors& query)> compare;
  std::vector<double> logit_weights;
  // Optional, for Head::match: from the encodings of all samples and two lists of int32 rows to
  // [pairs][1] wide distances, which are zero between a sample and itself.
  std::function<Tensor(const Tensors& encodings, const Tensor& reference_rows,
                       const Tensor& query_rows)>
      match;
  // If set, the usual distance between one writer's signatures, and distances to several references
  // are scaled by how far those lie apart: see Scorer::spread_factor.
  double usual_spread = 0;

  // Throws an InputError that lists the names.
  const Recipe& recipe(std::string_view recipe_name) const;
  // The one that it is listed and timed with: its paper's, or for a network of ours `best`.
  const Recipe& defining_recipe() const { return recipe(match ? "best" : "paper"); }
};

Network twin_cnn();
Network osvnet();
Network tssn();
Network signet();
Network stroke_match();
Network trace_match();
std::vector<Network> idn_family();

const std::vector<Network>& networks();
// Throws an InputError that lists the names.
const Network& network_named(std::string_view name);

}  // namespace paraph
