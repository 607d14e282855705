#include "models/data/synth/writer.h"

#include "models/data/synth/lettering.h"

namespace paraph::synth {

Hand invent_hand(Random& random) {
  return {.stretch = random.uniform(0.85, 1.45),
          .slant = random.normal(0.3, 0.25),
          .tilt = random.normal(0.05, 0.06),
          .overlap = random.uniform(0.27, 0.39),
          .asymmetry = random.uniform(0.15, 0.3),
          .tempo = random.uniform(0.06, 0.1),
          .emphasis = random.uniform(0.35, 0.65),
          .tremor = random.uniform(0, 0.03),
          .hesitation = random.uniform(0, 0.15),
          .looseness = random.uniform(0.75, 1.25)};
}

ActionPlan invent_signature(Random& random) {
  ActionPlan plan{.strokes = compose_name(random), .hand = invent_hand(random)};
  const Bounds extent = plan.extent();
  // The space on a form, in millimetres, limits the writing one way or the other.
  const double width = random.uniform(48, 64);
  const double height = random.uniform(17, 23);
  plan.hand.size = std::min(width / extent.width(), height / extent.height());
  return plan;
}

}  // namespace paraph::synth
