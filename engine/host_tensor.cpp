#include "engine/host_tensor.h"

#include <fmt/core.h>

#include "kernels/errors.h"

namespace paraph {

std::span<const float> values_of(const NamedTensors& tensors, const std::string& name,
                                 const Shape& shape) {
  const auto found = tensors.find(name);
  if (found == tensors.end()) throw InputError(fmt::format("the tensor {} is missing", name));
  if (found->second.shape != shape) {
    throw InputError(fmt::format("the tensor {} is {}, not {}", name, text_of(found->second.shape),
                                 text_of(shape)));
  }
  return found->second.values();
}

}  // namespace paraph
