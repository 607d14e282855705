#pragma once

#include <string>
#include <vector>

#include "engine/parameters.h"

namespace paraph {

struct LayerSummary {
  std::string name;
  std::vector<std::string> ops;
  Shape output;  // of one image
  int64_t parameters = 0;
};

// The layers on the way to `outputs`, each once, in order. An activation joins the layer before it.
std::vector<LayerSummary> summarize(const Tensors& outputs, const Parameters& parameters);

}  // namespace paraph
