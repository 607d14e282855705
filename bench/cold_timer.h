#pragma once

#include "kernels/variant.h"

namespace paraph {

struct ColdTime {
  double seconds;  // the median
  double spread;   // the interquartile range over the median
  size_t runs;
};

// Times a launch from a cold cache: on CUDA, replays of its graph. A slow one is run less often.
ColdTime time_from_cold(const Launch& launch, const Context& context);

}  // namespace paraph
