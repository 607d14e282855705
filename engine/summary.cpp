#include "engine/summary.h"

#include <map>

#include "engine/op.h"

namespace paraph {

std::vector<LayerSummary> summarize(const Tensors& outputs, const Parameters& parameters) {
  std::vector<LayerSummary> layers;
  std::map<const void*, size_t> layer_of;
  // Branches are listed in the order that the network called them.
  Tensors results = op_results(outputs);
  std::ranges::stable_sort(results, {},
                           [](const Tensor& result) { return result.storage().producer->number; });
  for (const Tensor& result : results) {
    const Origin& origin = *result.origin();
    size_t index = std::ranges::find(layers, origin.layer, &LayerSummary::name) - layers.begin();
    if (origin.layer.empty()) {
      const auto before = layer_of.find(origin.inputs[0].identity());
      if (before == layer_of.end() || origin.inputs.size() > 1) continue;
      index = before->second;
    }
    if (index == layers.size()) layers.push_back({origin.layer});
    layer_of[result.identity()] = index;
    LayerSummary& layer = layers[index];
    if (std::ranges::count(layer.ops, origin.op->name()) > 0) continue;
    layer.ops.emplace_back(origin.op->name());
    layer.output.assign(result.shape().begin() + 1, result.shape().end());
  }
  for (LayerSummary& layer : layers) {
    for (const Parameter& parameter : parameters.all()) {
      if (parameter.is_trainable() && parameter.name.starts_with(layer.name + ".")) {
        layer.parameters += parameter.value.count();
      }
    }
  }
  return layers;
}

}  // namespace paraph
