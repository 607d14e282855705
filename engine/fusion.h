#pragma once

#include "engine/tensor.h"

namespace paraph {

// The same value as `output`, with chains of ops replaced by fused ones. Fuse before taking
// gradients: a fused op brings its own backward pass.
Tensor fuse(const Tensor& output);

}  // namespace paraph
