// A dropout's operands, for its own cases and those of the kernels that it is fused into.
#pragma once

#include "kernels/check/operands.h"
#include "kernels/dropout/dropout.h"

namespace paraph {

inline DropoutMask mask_input(Operands& operands, double rate) {
  if (rate == 0) return {};
  DropoutMask mask = DropoutMask::of(rate, 2);
  mask.counter = operands.given<RandomCounter>({{0x0123456789abcdef, 7}});
  return mask;
}

}  // namespace paraph
