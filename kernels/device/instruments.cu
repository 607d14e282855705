#include <cuda_runtime.h>
#ifndef PARAPH_EMULATED
#include <nvtx3/nvToolsExt.h>
#endif

#include <memory>

#include "kernels/device/instruments.h"
#include "kernels/device/launch.cuh"

namespace paraph {

std::vector<double> cuda_lap_seconds(Device& device, std::span<const Device::Work> parts) {
  std::vector<std::shared_ptr<std::remove_pointer_t<cudaEvent_t>>> events;
  while (events.size() <= parts.size()) {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreate(&event));
    events.emplace_back(event, cudaEventDestroy);
  }
  auto* const queue = static_cast<cudaStream_t>(device.stream());
  check_cuda(cudaEventRecord(events[0].get(), queue));
  for (size_t part = 0; part < parts.size(); ++part) {
    parts[part]();
    check_cuda(cudaEventRecord(events[part + 1].get(), queue));
  }
  device.synchronize();
  std::vector<double> seconds;
  for (size_t part = 0; part < parts.size(); ++part) {
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, events[part].get(), events[part + 1].get()));
    seconds.push_back(milliseconds * 1e-3);
  }
  return seconds;
}

void in_nsight_range([[maybe_unused]] const std::string& name, const Device::Work& work) {
#ifdef PARAPH_EMULATED
  work();
#else
  nvtxRangePushA(name.c_str());
  work();
  nvtxRangePop();
#endif
}

}  // namespace paraph
