#pragma once

#include <string_view>
#include <vector>

#include "engine/layers.h"
#include "models/nets/recipe.h"

namespace paraph {

struct Network {
  std::string_view name;
  int height;
  int width;
  // From [images][height][width][1] to one embedding an image.
  Tensor (*encode)(Layers& layers, Tensor images);
  std::vector<Recipe> recipes;

  // Throws an InputError that lists the names.
  const Recipe& recipe(std::string_view recipe_name) const;
};

Network twin_cnn();

const std::vector<Network>& networks();
// Throws an InputError that lists the names.
const Network& network_named(std::string_view name);

// A network with the choices of its recipe that outlast training.
struct Embedder {
  const Network* network;
  Preprocessing preprocessing;
  bool unit_embeddings;

  static Embedder of(const Network& network, const Recipe& recipe) {
    return {&network, recipe.preprocessing, recipe.unit_embeddings};
  }

  Tensor operator()(Layers& layers, const Tensor& images) const;
};

// Makes the network's parameters exist, still without values, and returns the graph of one image.
Tensor declare_parameters(const Network& network, Parameters& parameters);

}  // namespace paraph
