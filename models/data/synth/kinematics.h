#pragma once

#include <vector>

#include "kernels/device/random.h"
#include "models/data/synth/plan.h"

namespace paraph::synth {

constexpr double samples_per_second = 200;

struct PenSample {
  Point position;       // in millimetres
  double pressure = 0;  // up to 1; 0 in the air
};

// Evenly spaced in time, from the first touch of the pen to the last.
using Trace = std::vector<PenSample>;

// Moves a pen by the sigma-lognormal model: each stroke runs along its arc with a speed that is a
// lognormal function of time, and the pen's velocity is the sum of the overlapping strokes'.
Trace perform(const ActionPlan& plan, Random& random);

}  // namespace paraph::synth
