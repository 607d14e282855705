#pragma once

#include <string>

#include "engine/kernel_call.h"

namespace paraph {

// Calls an op without weights as a layer of its own in tables and profiles.
template <class Function, class... Arguments>
Tensor named(const std::string& name, Function op, const Arguments&... arguments) {
  const LayerScope scope(name);
  return op(arguments...);
}

}  // namespace paraph
