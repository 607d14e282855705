#pragma once

#include "kernels/device/random.h"
#include "models/data/synth/plan.h"

namespace paraph::synth {

// Somebody's habits. The size is left at 1, since it depends on what they write.
Hand invent_hand(Random& random);

// A made-up name in a new hand, sized to fit a form.
ActionPlan invent_signature(Random& random);

}  // namespace paraph::synth
