// How every check measures a difference.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "kernels/device/dtype.h"

namespace paraph {

constexpr double tolerance_of(DType dtype) {
  return dtype == DType::f64 ? 1e-6 : dtype == DType::f32 ? 1e-4 : 1e-2;
}

// Stands in for the reference's size when a gradient is truly zero. Checks use values near one.
constexpr double reference_floor = 1e-3;

// The largest difference over the largest reference value. Infinite if anything is not finite.
template <class Actual, class Reference>
double relative_error(const Actual* actual, const Reference* reference, size_t count) {
  double difference = 0;
  double largest = reference_floor;
  for (size_t index = 0; index < count; ++index) {
    const double expected = reference[index];
    const double gap = std::abs(actual[index] - expected);
    if (!std::isfinite(gap)) return std::numeric_limits<double>::infinity();
    difference = std::max(difference, gap);
    largest = std::max(largest, std::abs(expected));
  }
  return difference / largest;
}

// The outcome of one comparison.
struct Check {
  std::string layer;
  std::string shape;
  std::string variant;
  DType precision;
  double error = 0;
  std::string worst;  // the tensor with that error, or the fault

  double tolerance() const { return tolerance_of(precision); }
  bool passed() const { return error <= tolerance(); }

  void include(double tensor_error, const std::string& tensor) {
    if (!worst.empty() && tensor_error <= error) return;
    error = tensor_error;
    worst = tensor;
  }
};

}  // namespace paraph
