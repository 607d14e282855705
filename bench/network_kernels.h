#pragma once

#include "kernels/device/device.h"
#include "kernels/device/dtype.h"

namespace paraph {

// Every launch of every network's plans, on the values that a step on random images gives it.
// `images` is rounded up to whole pairs or triplets, and zero takes each network's own batch.
void register_network_kernels(Device& device, DType precision, int images);

// Frees the step that was timed last.
void release_network_step();

}  // namespace paraph
