#pragma once

#include "engine/tensor.h"

namespace paraph {

// The gradient of sum(output * cotangent) with respect to each of `inputs`, as more graph. With no
// cotangent, `output` is a loss. An input that the output does not depend on gets zeros.
Tensors gradients(const Tensor& output, const Tensors& inputs, Tensor cotangent = {});

}  // namespace paraph
