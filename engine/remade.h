#pragma once

#include "engine/kernel_call.h"

namespace paraph {

// The same values from a second run of their launch, at this point of the step. The first run's
// need not be kept until now, but that launch's inputs must, and it must update no leaf.
inline Tensor remade(const Tensor& tensor) {
  const Storage& first = tensor.storage();
  const auto again = std::make_shared<KernelNode>(tensor.device());
  again->layer = first.producer->layer;
  again->inputs = first.producer->inputs;
  again->outputs = first.producer->outputs;
  again->bind = first.producer->bind;
  return {
      tensor.device(), tensor.shape(), tensor.dtype(), {.producer = again, .output = first.output}};
}

}  // namespace paraph
