#pragma once

#include "models/data/resample.h"

namespace paraph {

struct InkFrame {
  Extent rows;
  Extent columns;
};

// The part of bright ink on zero that a network is shown: a few deviations around its mass.
InkFrame frame_of_ink(const GreyImage& ink);

}  // namespace paraph
