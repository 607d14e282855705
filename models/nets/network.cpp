#include "models/nets/network.h"

#include <fmt/format.h>

#include "engine/kernel_call.h"
#include "engine/ops/unit_length.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

template <class Named>
const Named& find_named(const std::vector<Named>& all, std::string_view name,
                        std::string_view what) {
  std::vector<std::string_view> names;
  for (const Named& one : all) {
    if (one.name == name) return one;
    names.push_back(one.name);
  }
  throw InputError(fmt::format("no {} '{}'; there are: {}", what, name, fmt::join(names, ", ")));
}

}  // namespace

const Recipe& Network::recipe(std::string_view recipe_name) const {
  return find_named(recipes, recipe_name, "recipe");
}

const std::vector<Network>& networks() {
  static const std::vector<Network> all{twin_cnn()};
  return all;
}

const Network& network_named(std::string_view name) {
  return find_named(networks(), name, "model");
}

Tensor Embedder::operator()(Layers& layers, const Tensor& images) const {
  const Tensor embeddings = network->encode(layers, images);
  const LayerScope scope("embedding");
  return unit_embeddings ? unit_length(embeddings) : embeddings;
}

Tensor declare_parameters(const Network& network, Parameters& parameters) {
  Layers layers(parameters);
  return network.encode(layers,
                        Tensor::leaf(parameters.device(), {1, network.height, network.width, 1},
                                     parameters.precision()));
}

}  // namespace paraph
