#include "models/training/random_step.h"

#include <fmt/core.h>

#include "engine/profile/dry_device.h"
#include "kernels/device/random.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

Recipe paper_with_adam(const Network& network) {
  Recipe recipe = network.defining_recipe();
  recipe.optimizer = {.rule = UpdateRule::adam};
  return recipe;
}

Verifier verifier_for(const Network& network) {
  Verifier verifier = Verifier::of(network, network.defining_recipe());
  verifier.standardization = {std::vector<float>(network.width, 0),
                              std::vector<float>(network.width, 1)};
  return verifier;
}

Corpus samples_for(const Verifier& verifier, int images, const Corpus* real, const Device& device) {
  if (is_dry(device)) return {};
  const size_t values = static_cast<size_t>(images) * verifier.height() * verifier.width;
  Random random(1);
  Corpus corpus;
  for (size_t at = 0; at < values; ++at) {
    if (takes_scans(verifier.preprocessing)) {
      corpus.pixels.push_back(real ? real->pixels[at % real->pixels.size()] : random.below(256));
    } else {
      corpus.features.push_back(real ? real->features[at % real->features.size()]
                                     : static_cast<float>(random.normal()));
    }
  }
  return corpus;
}

// In reverse, so that a batch is gathered and not merely copied.
Selection every_sample(const Network& network, int images) {
  Selection selection;
  for (int image = images - 1; image >= 0; --image) {
    selection.placements.push_back(unwarped(image, network.height, network.width));
  }
  return selection;
}

Batch disjoint_batch(const Network& network, int images) {
  const int group = group_size(network);
  const bool in_triplets = group == 3;
  if (images < group || images % group != 0) {
    throw InputError(
        fmt::format("{} takes its images in groups of {}, so not {}", network.name, group, images));
  }
  Batch batch{.selection = every_sample(network, images)};
  const int pair_count = images / group * (group - 1);
  const float weight = 1.0F / pair_count;
  for (int anchor = 0; anchor < images; anchor += group) {
    batch.pairs.push_back({anchor, anchor + 1, in_triplets ? 0 : anchor / 2 % 2, weight});
    if (in_triplets) batch.pairs.push_back({anchor, anchor + 2, 1, weight});
  }
  return batch;
}

}  // namespace

int group_size(const Network& network) {
  return network.defining_recipe().loss == Loss::triplet ? 3 : 2;
}

RandomStep::RandomStep(const Network& network, const Backend& backend, int images,
                       Feed::Residence residence, const Corpus* corpus)
    : verifier_(verifier_for(network)),
      corpus_(samples_for(verifier_, images, corpus, backend.device)),
      batch_(disjoint_batch(network, images)),
      step_(verifier_, paper_with_adam(network), backend, samples(), batch_, 0, residence) {}

void RandomStep::prepare() { step_.prepare(batch_, steps_done_++, 1e-3); }

RandomInference::RandomInference(const Network& network, const Backend& backend, int images,
                                 const Corpus* corpus)
    : verifier_(verifier_for(network)),
      corpus_(samples_for(verifier_, images, corpus, backend.device)),
      selection_(every_sample(network, images)),
      parameters_(backend.device, backend.precision, Parameters::Use::inference),
      feed_(backend.device, backend.precision, verifier_, samples(), images,
            Feed::Residence::device_if_it_fits),
      layers_(parameters_),
      plan_(plan_inference(verifier_.encode(layers_, feed_.batch()), backend.plan)) {
  parameters_.initialize(0);
}

}  // namespace paraph
