#pragma once

#include "bench/sweep/journal.h"
#include "models/nets/backend.h"
#include "models/nets/network.h"

namespace paraph {

// Checks and times every variant of each distinct launch of a network's training and inference, on
// the values that those steps give it. What the journal already has is not repeated.
void sweep(const Network& network, int images, const Backend& backend, Journal& journal);

}  // namespace paraph
