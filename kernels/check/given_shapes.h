// Adds the cases of an op's passes on a shape of the caller's. Each is in that op's cases.cpp.
#pragma once

#include <string>

#include "kernels/conv/conv.h"
#include "kernels/dense/dense.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {

void add_given_cases(const std::string& label, const ConvShape& shape);
void add_given_cases(const std::string& label, const DenseShape& shape);
void add_given_cases(const std::string& label, const PoolShape& shape);

}  // namespace paraph
