#pragma once

#include <cstdint>

#include "kernels/device/platform.h"

namespace paraph {

// A tensor seen as [rows][channels], for kernels that treat every pixel alike.
struct Columns {
  int rows;
  int channels;

  PARAPH_HD int64_t count() const { return int64_t{rows} * channels; }
};

}  // namespace paraph
