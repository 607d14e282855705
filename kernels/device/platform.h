#pragma once

#include <cstdint>

// Marks a function that both the CPU and a CUDA kernel call.
#ifdef __CUDACC__
#define PARAPH_HD __host__ __device__
#else
#define PARAPH_HD
#endif

namespace paraph {

template <class Integer>
PARAPH_HD constexpr Integer ceil_div(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
PARAPH_HD constexpr Integer round_up(Integer value, Integer multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace paraph
