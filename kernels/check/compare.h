#pragma once

#include <vector>

#include "kernels/check/error.h"
#include "kernels/check/kernel_case.h"

namespace paraph {

// Runs every variant that `device` has for a case, and compares each with `plain` in f64 on the
// same rounded inputs. A variant also fails if it writes outside its outputs and workspace.
std::vector<Check> check_variants(const KernelCase& kernel_case, Device& device, DType precision,
                                  int images);

}  // namespace paraph
