#pragma once

#include "examples/softsign/softsign.h"
#include "kernels/check/operands.h"

namespace paraph {

// Makes seeded operands, and gives every variant that can run on them.
inline std::vector<Launch> softsign_variants(Operands& operands, int count) {
  const SoftsignForward kernel{operands.dtype(), count, operands.input(count, {-4, 4}),
                               operands.output("y", count)};
  return candidates(kernel, operands.device().info());
}

}  // namespace paraph
