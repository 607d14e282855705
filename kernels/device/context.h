#pragma once

#include "kernels/device/device.h"

namespace paraph {

// Where a kernel runs, and the scratch memory that its variant asked for. The scratch is aligned to
// 256 bytes and holds nothing from one launch to the next.
struct Context {
  Device& device;
  void* workspace = nullptr;
};

}  // namespace paraph
