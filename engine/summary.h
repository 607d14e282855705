#pragma once

#include <string>
#include <vector>

#include "engine/parameters.h"

namespace paraph {

struct LayerSummary {
  std::string name;
  std::string ops;  // "conv, bias, relu"
  Shape output;     // of one image
  int64_t parameters = 0;
};

// The layers on the way to `output`, in order. An op outside any layer joins the one before it.
std::vector<LayerSummary> summarize(const Tensor& output, const Parameters& parameters);

}  // namespace paraph
