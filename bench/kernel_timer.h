#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/variant.h"

namespace paraph {

// One kernel on one shape.
struct TimedKernel {
  Device& device;
  DType precision;
  std::string label;
  // Makes the operands, and returns the variants that can run on them.
  std::function<std::vector<Launch>()> bind;
};

// One benchmark for each of `variants`, which are those that `bind` will return.
void register_variants(const TimedKernel& timed, const std::vector<Launch>& variants);

}  // namespace paraph
