#pragma once

#include "kernels/variant.h"

namespace paraph {

template <class Kernel>
Variant<Kernel> tiled_variant(KernelFunction<Kernel> for_bf16, KernelFunction<Kernel> for_f32) {
  return {.name = "tiled", .rung = Rung::tiled, .run = by_dtype(for_bf16, for_f32)};
}

}  // namespace paraph
