#pragma once

#include "kernels/device/random.h"
#include "models/data/synth/plan.h"

namespace paraph::synth {

// The plan as it comes out on one occasion. Writers and forgers vary alike.
ActionPlan vary(ActionPlan plan, Random& random);

// What a new forger learns from practising the signature: its shape with errors that they then
// repeat, some of their own habits, and none of its rhythm or fluency.
ActionPlan imitate(ActionPlan plan, Random& random);

}  // namespace paraph::synth
