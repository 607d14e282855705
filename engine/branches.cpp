#include "engine/branches.h"

#include <algorithm>
#include <limits>

#include "kernels/device/branches.h"

namespace paraph {
namespace {

using Accesses = std::vector<Access>;

Accesses all_accesses(const PlannedLaunch& planned) {
  Accesses accesses = planned.operands;
  if (const size_t bytes = planned.launch.workspace_bytes; bytes > 0) {
    accesses.push_back({planned.workspace, bytes, DType::bytes, true, true});
  }
  return accesses;
}

bool conflict(const Accesses& first, const Accesses& second) {
  return std::ranges::any_of(first, [&](const Access& one) {
    return std::ranges::any_of(second, [&](const Access& other) {
      return (one.is_written || other.is_written) && one.overlaps(other);
    });
  });
}

}  // namespace

void set_small_buffers_apart(std::vector<Lifetime>& buffers) {
  constexpr size_t small_bytes = size_t{1} << 20;
  for (Lifetime& buffer : buffers) {
    if (buffer.bytes > small_bytes) continue;
    buffer.first = 0;
    buffer.last = std::numeric_limits<int>::max();
  }
}

std::vector<std::vector<size_t>> dependencies_of(std::span<const PlannedLaunch> launches) {
  std::vector<Accesses> accesses;
  std::vector<std::vector<size_t>> dependencies(launches.size());
  for (size_t later = 0; later < launches.size(); ++later) {
    accesses.push_back(all_accesses(launches[later]));
    std::vector<bool> is_implied(later);
    for (size_t earlier = later; earlier-- > 0;) {
      if (!is_implied[earlier]) {
        if (!conflict(accesses[earlier], accesses[later])) continue;
        dependencies[later].push_back(earlier);
      }
      for (const size_t before : dependencies[earlier]) is_implied[before] = true;
    }
  }
  return dependencies;
}

void enqueue_in_branches(Device& device, std::span<const PlannedLaunch> launches) {
  const std::vector<std::vector<size_t>> dependencies = dependencies_of(launches);
  std::vector<Task> tasks;
  for (const PlannedLaunch& planned : launches) {
    tasks.push_back({[&] {
                       planned.launch.run({device, planned.workspace});
                     },
                     dependencies[tasks.size()]});
  }
  enqueue_in_branches(device, tasks);
}

}  // namespace paraph
