#include "models/training/random_step.h"

#include "kernels/device/random.h"

namespace paraph {
namespace {

std::vector<uint8_t> random_pixels(const Network& network, int images) {
  std::vector<uint8_t> pixels(static_cast<size_t>(images) * network.height * network.width);
  Random random(1);
  for (uint8_t& pixel : pixels) pixel = random.below(256);
  return pixels;
}

// The images come in reverse, so that a batch is gathered and not merely copied.
Batch disjoint_pairs(const Network& network, int images) {
  Batch batch;
  for (int image = images - 1; image >= 0; --image) {
    batch.images.push_back(unwarped(image, network.height, network.width));
  }
  for (int pair = 0; pair < images / 2; ++pair) {
    batch.pairs.push_back({2 * pair, 2 * pair + 1, pair % 2, 2.0F / images});
  }
  return batch;
}

Recipe with_adam(Recipe recipe) {
  recipe.optimizer = {.rule = UpdateRule::adam};
  return recipe;
}

}  // namespace

RandomStep::RandomStep(const Network& network, const Backend& backend, int images,
                       ImageFeed::Residence residence)
    : pixels_(random_pixels(network, images)),
      batch_(disjoint_pairs(network, images)),
      step_(network, with_adam(network.recipe("paper")), backend,
            {pixels_, network.height, network.width}, batch_, 0, residence) {}

void RandomStep::prepare() { step_.prepare(batch_, steps_done_++, 1e-3); }

}  // namespace paraph
