// Lets a recorded graph fork and join, so that a GPU may run independent work side by side.
#pragma once

#include <span>
#include <vector>

#include "kernels/device/device.h"

namespace paraph {

struct Task {
  Device::Work work;
  std::vector<size_t> waits_for;  // earlier tasks, by their places in the list
};

// Only within a CUDA device's `record`. Each task waits for what was enqueued before this call and
// for the tasks that it names, and for nothing else. Later work waits for them all.
void enqueue_in_branches(Device& device, std::span<const Task> tasks);

}  // namespace paraph
