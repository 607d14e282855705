#pragma once

#include "engine/step.h"

namespace paraph {

// Where and how a network runs.
struct Backend {
  Device& device;
  DType precision;
  PlanOptions plan;
};

// bf16 where the device multiplies it natively.
inline DType fastest_precision(const Device& device) {
  return device.info().has_fast_bf16 ? DType::bf16 : DType::f32;
}

}  // namespace paraph
