#pragma once

#include "engine/tensor.h"

namespace paraph {

// The same values as `outputs`, with chains of ops replaced by fused ones. Fuse before taking
// gradients: a fused op brings its own backward pass.
Tensors fuse(const Tensors& outputs);
inline Tensor fuse(const Tensor& output) { return fuse(Tensors{output}).front(); }

}  // namespace paraph
