// Shapes shared by the cases of every kernel that works on ImageColumns.
#pragma once

#include <fmt/core.h>

#include "kernels/channel_gate/channel_gate.h"
#include "kernels/check/kernel_case.h"

namespace paraph {

struct ImageColumnCase {
  CaseLabel name;
  ImageColumns given;

  ImageColumns shape(const Operands& operands) const {
    return {name.is_network_shape ? operands.images() : given.images, given.pixels, given.channels};
  }
};

inline std::vector<ImageColumnCase> image_column_cases() {
  std::vector<ImageColumnCase> cases{{{"idn stage1", true}, {0, 57 * 110, 32}}};
  for (const ImageColumns shape : std::initializer_list<ImageColumns>{
           {1, 1, 8}, {3, 18, 256}, {2, 378, 96}, {11, 7, 5}, {2, 131, 24}, {1, 3, 2056}}) {
    cases.push_back({{fmt::format("{}x{}x{}", shape.images, shape.pixels, shape.channels)}, shape});
  }
  return cases;
}

}  // namespace paraph
