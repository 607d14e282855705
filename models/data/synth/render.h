#pragma once

#include "kernels/device/random.h"
#include "models/data/grey_image.h"
#include "models/data/synth/kinematics.h"

namespace paraph::synth {

// A scan of the trace at 200 dots an inch. Pen, paper and margins are drawn afresh for each scan,
// here, where nothing is known of who wrote it.
GreyImage render(const Trace& trace, Random& random);

}  // namespace paraph::synth
