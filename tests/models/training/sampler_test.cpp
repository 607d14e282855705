#include "models/training/sampler.h"

#include <numeric>
#include <set>

#include "models/training/study.h"
#include "tests/models/counted_corpus.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using testing::HasSubstr;

Corpus even_corpus(int writers, int genuine, int forged) {
  return corpus_of(std::vector<WriterCounts>(writers, {genuine, forged}));
}

std::vector<int> images_in(const Batch& batch) {
  std::vector<int> images;
  for (const Placement& placement : batch.selection.placements) images.push_back(placement.image);
  return images;
}

void expect_true_labels(const Corpus& corpus, const Batch& batch, const std::vector<int>& writers) {
  const std::vector<int> images = images_in(batch);
  for (const int image : images)
    EXPECT_THAT(writers, testing::Contains(corpus.samples[image].writer));
  for (const Pair& pair : batch.pairs) {
    if (pair.weight == 0) continue;
    const Sample& first = corpus.samples[images.at(pair.first)];
    const Sample& second = corpus.samples[images.at(pair.second)];
    EXPECT_FALSE(first.forged);
    EXPECT_EQ(pair.forged != 0, second.forged || first.writer != second.writer);
    if (pair.forged == 0) {
      EXPECT_NE(&first, &second);
    }
  }
}

TEST(Samplers, LabelEveryPairTrulyAndUseOnlyTrainingWriters) {
  const std::vector<int> writers{1, 3, 4};
  for (const Corpus& corpus :
       {even_corpus(6, 24, 30), even_corpus(6, 3, 1), even_corpus(6, 7, 0)}) {
    for (const Network& network : networks()) {
      for (const Recipe& recipe : network.recipes) {
        SCOPED_TRACE(std::string(network.name) + " " + std::string(recipe.name));
        const auto sampler = make_sampler(corpus, writers, recipe, 5);
        for (const int step : {0, 1, 77}) {
          const Batch batch = sampler->batch(step);
          EXPECT_EQ(batch.pairs.size(), sampler->batch(0).pairs.size());
          expect_true_labels(corpus, batch, writers);
        }
      }
    }
  }
}

TEST(Samplers, GiveTheSameBatchForTheSameSeedAndStep) {
  const Corpus corpus = even_corpus(20, 24, 30);
  const std::vector<int> writers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  for (const Recipe& recipe : twin_cnn().recipes) {
    const auto fresh = [&](uint64_t seed) { return make_sampler(corpus, writers, recipe, seed); };
    const auto used = fresh(1);
    for (int step = 0; step < 200; ++step) used->batch(step);
    EXPECT_EQ(images_in(used->batch(150)), images_in(fresh(1)->batch(150)));
    EXPECT_NE(images_in(used->batch(150)), images_in(fresh(2)->batch(150)));
  }
}

TEST(Samplers, ThePapersEpochHolds576DifferentPairsAWriter) {
  const Corpus corpus = even_corpus(2, 24, 30);
  const auto sampler = make_sampler(corpus, {0, 1}, network_named("twin-cnn").recipe("paper"), 0);
  ASSERT_EQ(sampler->steps_per_epoch(), 9);
  std::set<std::pair<int, int>> seen[2];
  for (int step = 0; step < 9; ++step) {
    const Batch batch = sampler->batch(step);
    const std::vector<int> images = images_in(batch);
    for (const Pair& pair : batch.pairs)
      seen[pair.forged].insert({images[pair.first], images[pair.second]});
  }
  EXPECT_EQ(seen[0].size(), 2 * 276U);
  EXPECT_EQ(seen[1].size(), 2 * 300U);
}

TEST(Samplers, AllPairsWeighLikeAndUnlikeEqually) {
  const Corpus corpus = even_corpus(8, 24, 30);
  for (const std::string_view network : {"twin-cnn", "tssn"}) {
    const Batch batch =
        make_sampler(corpus, {0, 1, 2, 3, 4, 5, 6, 7}, network_named(network).recipe("best"), 0)
            ->batch(0);
    const std::vector<int> images = images_in(batch);
    EXPECT_EQ(std::set(images.begin(), images.end()).size(), images.size());
    double sums[2] = {};
    for (const Pair& pair : batch.pairs) sums[pair.forged] += pair.weight;
    EXPECT_THAT(sums, testing::Each(testing::DoubleNear(0.5, 1e-6)));
  }
}

TEST(Samplers, RefuseWritersWithNothingToLearnFrom) {
  const Recipe& recipe = network_named("twin-cnn").recipe("best");
  EXPECT_THAT(refusal([&] {
                make_sampler(even_corpus(3, 1, 5), {0, 1}, recipe, 0);
              }),
              HasSubstr("two genuine"));
  EXPECT_THAT(refusal([&] { make_sampler(even_corpus(3, 5, 0), {0}, recipe, 0); }),
              HasSubstr("no forgeries"));
}

TEST(Studies, SettleTheLossAndTheHeadTogether) {
  const Network& tssn = network_named("tssn");
  EXPECT_EQ(recipe_for(tssn, "paper", {.head = Head::none}).loss, Loss::triplet);
  EXPECT_EQ(recipe_for(tssn, "paper", {.head = Head::classifier}).loss, Loss::cross_entropy);
  EXPECT_EQ(recipe_for(network_named("signet"), "best", {.loss = Loss::cross_entropy}).head,
            Head::pairwise);
  EXPECT_EQ(recipe_for(tssn, "paper", {.margin = 2}).pair_loss.margins.forged, 2);
}

TEST(Studies, OnlyALongerBudgetValidatesMoreOftenThanTheRecipe) {
  const auto validations = [](std::string_view network, std::optional<int> asked = {}) {
    const Study study{.budget = Budget{.steps = 100}, .validations = asked};
    return recipe_for(network_named(network), "best", study).budget.validations;
  };
  EXPECT_EQ(validations("twin-cnn"), 10);
  EXPECT_EQ(validations("trace-match"), 1);
  EXPECT_EQ(validations("trace-match", 20), 20);
  const Study longer{.budget = Budget{.minutes = 30}};
  EXPECT_EQ(recipe_for(network_named("trace-match"), "best", longer).budget.validations, 10);
}

TEST(Studies, RefuseWhatWouldHaveNoEffect) {
  const auto why = [](std::string_view network, std::string_view recipe, const Study& study) {
    return refusal([&] { recipe_for(network_named(network), recipe, study); });
  };
  EXPECT_THAT(why("tssn", "paper", {.mining = Mining::hard}), HasSubstr("--mining"));
  EXPECT_THAT(why("tssn", "best", {.loss = Loss::cross_entropy, .margin = 1}),
              HasSubstr("--margin"));
  EXPECT_THAT(why("tssn", "best", {.loss = Loss::cross_entropy, .head = Head::none}),
              HasSubstr("needs a head"));
  EXPECT_THAT(why("idn", "best", {.loss = Loss::triplet}), HasSubstr("no embedding"));
  EXPECT_THAT(why("idn", "triplet", {}), HasSubstr("best, paper"));
}

}  // namespace
}  // namespace paraph
