// A plan's launches as a graph with branches. A launch waits for an earlier one only if either
// writes bytes that the other touches, so every order that is left gives the same bits.
#pragma once

#include <span>
#include <vector>

#include "engine/arena.h"
#include "engine/plan.h"

namespace paraph {

// Memory that is used twice makes its second user wait for the first. This gives each small buffer
// a place of its own. Large ones still share, since their launches fill a GPU alone.
void set_small_buffers_apart(std::vector<Lifetime>& buffers);

// For each launch, the earlier ones that it must wait for, less those that the others imply.
std::vector<std::vector<size_t>> dependencies_of(std::span<const PlannedLaunch> launches);

// Within a CUDA device's `record`.
void enqueue_in_branches(Device& device, std::span<const PlannedLaunch> launches);

}  // namespace paraph
