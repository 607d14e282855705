#include "engine/summary.h"

#include "engine/op.h"

namespace paraph {

std::vector<LayerSummary> summarize(const Tensor& output, const Parameters& parameters) {
  std::vector<LayerSummary> layers;
  for (const Tensor& result : op_results(output)) {
    const Origin& origin = *result.origin();
    if (layers.empty() || (!origin.layer.empty() && origin.layer != layers.back().name)) {
      layers.push_back({origin.layer});
    }
    LayerSummary& layer = layers.back();
    layer.ops.append(layer.ops.empty() ? "" : ", ").append(origin.op->name());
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
