#pragma once

#include <vector>

#include "kernels/device/random.h"
#include "models/data/synth/plan.h"

namespace paraph::synth {

// A made-up name in a new style: capitals, joined small letters that may wear down to a wave, dots
// and bars, and often a flourish.
std::vector<Stroke> compose_name(Random& random);

}  // namespace paraph::synth
