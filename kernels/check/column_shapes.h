// Shapes shared by the cases of every kernel that works on Columns.
#pragma once

#include "kernels/check/kernel_case.h"
#include "kernels/device/columns.h"

namespace paraph {

struct ColumnCase {
  CaseLabel name;
  Columns given;  // for a network's shape, that of one image

  Columns shape(const Operands& operands) const {
    return {given.rows * (name.is_network_shape ? operands.images() : 1), given.channels};
  }
};

inline ColumnCase network_columns(const std::string& label, int pixels, int channels) {
  return {{label, true}, {pixels, channels}};
}

inline std::vector<ColumnCase> odd_columns() {
  std::vector<ColumnCase> cases;
  for (const Columns shape : std::initializer_list<Columns>{
           {1, 8}, {5, 1}, {7, 36}, {331, 24}, {1031, 32}, {67, 96}, {129, 17}, {9, 2056}}) {
    cases.push_back({{std::to_string(shape.rows) + "x" + std::to_string(shape.channels)}, shape});
  }
  return cases;
}

}  // namespace paraph
