#include "bench/cold_timer.h"

#include <algorithm>

#include "engine/profile/timing.h"
#include "kernels/device/instruments.h"

namespace paraph {

ColdTime time_from_cold(const Launch& launch, const Context& context) {
  Device& device = context.device;
  const Device::Work once = [&] { launch.run(context); };
  // The emulator has no caches, and its times mean nothing.
  if (device.info().is_emulated) return {device.seconds(device.record(once)), 0, 1};

  constexpr size_t eviction_bytes = size_t{128} << 20;
  const Buffer eviction(device, eviction_bytes);
  const bool is_plain = launch.rung == Rung::plain;
  if (!is_plain) once();  // cuDNN chooses its engine here
  in_nsight_range(std::string(launch.kernel), once);
  const Device::Work recorded = device.record(once);

  const size_t fewest = is_plain ? 1 : 5;
  const size_t most = device.info().is_cuda ? 31 : 9;
  std::vector<double> seconds;
  for (double spent = 0; seconds.size() < fewest || (seconds.size() < most && spent < 0.1);) {
    // On a GPU this also keeps the queue busy, so the events time the kernel and not the host.
    device.fill(eviction.data(), 1, eviction_bytes);
    spent += seconds.emplace_back(device.seconds(recorded));
  }
  std::ranges::sort(seconds);
  const size_t quarter = seconds.size() / 4;
  const double middle = median(seconds);
  return {middle, (seconds.rbegin()[quarter] - seconds[quarter]) / middle, seconds.size()};
}

}  // namespace paraph
