#include "models/data/synth/synth.h"
#include "models/evaluation/metrics.h"
#include "models/training/trainer.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using ValidationTrial = FolderTest;

TEST_F(ValidationTrial, IsThatOfTheBestWeightsAlsoAfterResuming) {
  write_synthetic_corpus(folder, {.writers = 12, .genuine = 6, .forged = 4, .kind = SynthKind::pen},
                         {});
  const Network& network = network_named("osvnet");
  Recipe recipe = network.recipe("best");
  recipe.budget = {.steps = 400, .validations = 100};
  recipe.dropout = true;  // whose noise makes some validation worse than one before it
  const Corpus corpus = load_corpus({folder}, recipe.preprocessing, network.height, network.width);
  const Split split = split_writers(corpus, {70, 30, 0}, 0);
  const Backend backend{cpu_device(), DType::f32};

  Trainer trainer(network, recipe, backend, corpus, split, 0);
  double best = 1;
  // Until the latest weights are not the best.
  while (trainer.history().empty() || trainer.history().back().eer == best) {
    ASSERT_FALSE(trainer.is_finished());
    if (const auto validation = trainer.advance()) best = std::min(best, validation->eer);
  }
  Trainer resumed(network, recipe, backend, corpus, split, 0);
  resumed.restore(trainer.checkpoint());
  for (Trainer* one : {&trainer, &resumed}) {
    EXPECT_EQ(separation(one->best_trial().decisions, Label::skilled).value().eer, best);
  }
}

}  // namespace
}  // namespace paraph
