// Many small sums in one launch: the gradients of the weights that a network uses more than once.
#pragma once

#include <vector>

#include "kernels/elementwise/elementwise.h"

namespace paraph {

struct AddMany {
  static constexpr std::string_view name = "add_many";
  DType dtype;
  std::vector<Add> sums;  // all of this dtype

  Cost cost() const {
    Cost cost;
    for (const Add& sum : sums) {
      cost.flops += sum.cost().flops;
      cost.bytes += sum.cost().bytes;
    }
    return cost;
  }
};

}  // namespace paraph
