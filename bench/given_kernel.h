#pragma once

#include <string>
#include <vector>

#include "kernels/device/device.h"
#include "kernels/device/dtype.h"

namespace paraph {

// A kernel, or all passes of an op, on a shape from the command line. One number in `window`,
// `stride` or `pad` stands for both axes.
struct GivenKernel {
  std::string kernel;
  std::vector<int> input;
  int outputs = 0;
  std::vector<int> window{3};
  std::vector<int> stride{1};
  std::vector<int> pad{0};
};

// Throws InputError for a kernel that does not exist, or a shape that it cannot have.
void add_cases_of(const GivenKernel& given);
// Those cases, on uniform random numbers.
void register_given_kernel(const GivenKernel& given, Device& device, DType precision);

}  // namespace paraph
