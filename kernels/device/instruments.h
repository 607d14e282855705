// What the profiler asks of CUDA beyond a Device.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/device/device.h"

namespace paraph {

// Enqueues `parts` with an event before, between and after them, waits, and returns the seconds
// from each event to the next. Whenever the GPU catches up with the host these include the host's
// time, so enqueue other work first.
std::vector<double> cuda_lap_seconds(Device& device, std::span<const Device::Work> parts);

// Nsight shows what `work` launches under this name. Only a build with nvcc has NVTX.
void in_nsight_range(const std::string& name, const Device::Work& work);

}  // namespace paraph
