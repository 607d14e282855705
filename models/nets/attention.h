// The attention blocks of the idn family. Their layers are named under `name`.
#pragma once

#include <string>

#include "engine/layers.h"

namespace paraph {

// Squeeze and excitation (SE): x with each channel scaled by what the whole image says of it.
Tensor squeeze_excite(Layers& layers, const std::string& name, const Tensor& x);

// Enhanced spatial attention (ESA): a mask of the same shape as x, from a wide and coarse view of
// it.
Tensor spatial_mask(Layers& layers, const std::string& name, const Tensor& x);

// The first IDN's attention: `guide`, a smaller map of the inverse stream, masks x, and a gate then
// scales its channels.
Tensor guided_attention(Layers& layers, const std::string& name, const Tensor& x,
                        const Tensor& guide);

}  // namespace paraph
