#pragma once

#include <algorithm>

#include "kernels/variant.h"

namespace paraph {

// The two limits of a device. A kernel takes at least as long as the tighter one allows.
struct Roofline {
  double flops_per_second = 0;
  double bytes_per_second = 0;

  double least_seconds(const Cost& cost) const {
    return std::max(cost.flops / flops_per_second, cost.bytes / bytes_per_second);
  }
  bool is_bound_by_memory(const Cost& cost) const {
    return cost.flops / flops_per_second < cost.bytes / bytes_per_second;
  }
};

// What an H100 SXM sustains in bf16.
constexpr Roofline h100_roofline{798e12, 3.0e12};

// Times a large product in that precision, and streaming through far more memory than caches hold.
Roofline measure_roofline(Device& device, DType precision);

}  // namespace paraph
