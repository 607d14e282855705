#include "kernels/device/branches.h"
#include "kernels/device/device.h"
#include "kernels/device/instruments.h"
#include "kernels/errors.h"

namespace paraph {

Device& cuda_device(int /*index*/) {
  throw InputError("this build has no CUDA: install the CUDA Toolkit, 12 or later, and rebuild");
}

int cuda_device_count() { return 0; }

std::vector<double> cuda_lap_seconds(Device& /*device*/, std::span<const Device::Work> /*parts*/) {
  throw std::logic_error("this build has no CUDA device to time");
}

void enqueue_in_branches(Device& /*device*/, std::span<const Task> /*tasks*/) {
  throw std::logic_error("this build has no CUDA graphs");
}

void in_nsight_range(const std::string& /*name*/, const Device::Work& work) { work(); }

}  // namespace paraph
