#include "models/training/sampler.h"

#include <algorithm>

#include "kernels/errors.h"
#include "models/training/augment.h"

namespace paraph {
namespace {

// Keeps apart the random streams of one seed. Those below 2^48 initialise the weights.
enum class Purpose : uint64_t { pairs = 1, order, step };

Random random_for(uint64_t seed, Purpose purpose, int64_t index) {
  return Random(seed, static_cast<uint64_t>(purpose) << 48 | index);
}

// Deals out a list for ever, shuffling it anew each time round.
template <class Item>
class Deck {
 public:
  Deck(std::vector<Item> items, uint64_t seed) : items_(std::move(items)), seed_(seed) {}

  int64_t size() const { return std::ssize(items_); }

  const Item& at(int64_t position) {
    if (const int64_t round = position / size(); round != round_) {
      round_ = round;
      shuffled_ = items_;
      random_for(seed_, Purpose::order, round).shuffle(shuffled_);
    }
    return shuffled_[position % size()];
  }

 private:
  std::vector<Item> items_;
  uint64_t seed_;
  int64_t round_ = -1;
  std::vector<Item> shuffled_;
};

// Repeats items only if there are too few.
std::vector<int> draw(std::vector<int> items, int count, Random& random) {
  random.shuffle(items);
  std::vector<int> drawn(count);
  for (int index = 0; index < count; ++index) drawn[index] = items[index % items.size()];
  return drawn;
}

// A writer's forgeries or, if there are none, a genuine signature each of some other writers.
std::vector<int> impostors(const Corpus& corpus, const std::vector<int>& writers, int writer,
                           Random& random) {
  std::vector<int> samples = corpus.writers[writer].forged;
  if (!samples.empty()) return samples;
  std::vector<int> others = writers;
  std::erase(others, writer);
  for (const int other : draw(others, 16, random)) {
    samples.push_back(draw(corpus.writers[other].genuine, 1, random)[0]);
  }
  return samples;
}

class PairSampler final : public Sampler {
 public:
  PairSampler(const Corpus& corpus, const std::vector<int>& writers, const Recipe& recipe,
              uint64_t seed)
      : corpus_(corpus),
        augmentation_(recipe.augmentation),
        sizes_(std::get<PairBatches>(recipe.batches)),
        seed_(seed),
        pairs_(list_pairs(writers), seed) {}

  Batch batch(int64_t step) override {
    Random random = random_for(seed_, Purpose::step, step);
    Batch batch;
    for (int index = 0; index < sizes_.pairs; ++index) {
      const Pair pair = pairs_.at(step * sizes_.pairs + index);
      WriterAugmenter augmenter(augmentation_, corpus_.height, corpus_.width, random);
      batch.images.push_back(augmenter.place(pair.first));
      batch.images.push_back(augmenter.place(pair.second));
      batch.pairs.push_back({2 * index, 2 * index + 1, pair.forged, 1.0F / sizes_.pairs});
    }
    return batch;
  }

  double steps_per_epoch() const override {
    return static_cast<double>(pairs_.size()) / sizes_.pairs;
  }

 private:
  // These pairs name samples of the corpus.
  std::vector<Pair> list_pairs(const std::vector<int>& writers) const {
    std::vector<Pair> all;
    for (const int writer : writers) {
      Random random = random_for(seed_, Purpose::pairs, writer);
      const std::vector<int>& genuine = corpus_.writers[writer].genuine;
      const std::vector<int> forged = impostors(corpus_, writers, writer, random);
      std::vector<Pair> alike;
      std::vector<Pair> unlike;
      for (size_t first = 0; first < genuine.size(); ++first) {
        for (size_t second = 0; second < first; ++second) {
          alike.push_back({genuine[first], genuine[second], 0});
        }
        for (const int sample : forged) unlike.push_back({genuine[first], sample, 1});
      }
      const auto keep = [&](std::vector<Pair>& pairs, int most) {
        random.shuffle(pairs);
        all.insert(all.end(), pairs.begin(), pairs.begin() + std::min<int>(most, pairs.size()));
      };
      keep(alike, sizes_.genuine_pairs_per_writer);
      keep(unlike, sizes_.forged_pairs_per_writer);
    }
    return all;
  }

  const Corpus& corpus_;
  const Augmentation& augmentation_;
  PairBatches sizes_;
  uint64_t seed_;
  Deck<Pair> pairs_;
};

class WriterSampler final : public Sampler {
 public:
  WriterSampler(const Corpus& corpus, const std::vector<int>& writers, const Recipe& recipe,
                uint64_t seed)
      : corpus_(corpus),
        augmentation_(recipe.augmentation),
        sizes_(std::get<WriterBatches>(recipe.batches)),
        seed_(seed),
        writers_(writers),
        deck_(writers, seed) {}

  Batch batch(int64_t step) override {
    Random random = random_for(seed_, Purpose::step, step);
    Batch batch;
    std::vector<int> chosen;
    for (int place = 0; place < sizes_.writers; ++place) {
      const int writer = chosen.emplace_back(deck_.at(step * sizes_.writers + place));
      const auto genuine = draw(corpus_.writers[writer].genuine, sizes_.genuine, random);
      const auto forged = draw(impostors(corpus_, writers_, writer, random), sizes_.forged, random);
      WriterAugmenter augmenter(augmentation_, corpus_.height, corpus_.width, random);
      for (const int sample : genuine) batch.images.push_back(augmenter.place(sample));
      for (const int sample : forged) batch.images.push_back(augmenter.place(sample));
    }
    batch.pairs = all_pairs(chosen);
    return batch;
  }

  double steps_per_epoch() const override {
    size_t samples = 0;
    for (const int writer : writers_) {
      samples += corpus_.writers[writer].genuine.size() + corpus_.writers[writer].forged.size();
    }
    return static_cast<double>(samples) / (sizes_.writers * (sizes_.genuine + sizes_.forged));
  }

 private:
  // Like and unlike pairs weigh half each, as they do in the accuracy.
  std::vector<Pair> all_pairs(const std::vector<int>& chosen) const {
    const auto [writers, genuine, forged, random_share] = sizes_;
    const float like = 0.5 / (writers * genuine * (genuine - 1) / 2.0);
    const float skilled = 0.5 * (1 - random_share) / (writers * genuine * forged);
    const float across = 0.5 * random_share / (genuine * writers * (writers - 1) / 2.0);
    const int stride = genuine + forged;
    std::vector<Pair> pairs;
    for (int place = 0; place < writers; ++place) {
      const int start = place * stride;
      for (int first = 0; first < genuine; ++first) {
        for (int second = first + 1; second < stride; ++second) {
          const bool is_forged = second >= genuine;
          pairs.push_back({start + first, start + second, is_forged, is_forged ? skilled : like});
        }
        // A small corpus puts a writer in a step twice, and is no forger of itself.
        for (int other = 0; other < place; ++other) {
          const float weight = chosen[other] == chosen[place] ? 0 : across;
          pairs.push_back({start + first, other * stride + first, 1, weight});
        }
      }
    }
    return pairs;
  }

  const Corpus& corpus_;
  const Augmentation& augmentation_;
  WriterBatches sizes_;
  uint64_t seed_;
  std::vector<int> writers_;
  Deck<int> deck_;
};

}  // namespace

std::unique_ptr<Sampler> make_sampler(const Corpus& corpus, const std::vector<int>& writers,
                                      const Recipe& recipe, uint64_t seed) {
  const auto has_a_pair = [&](int writer) { return corpus.writers[writer].genuine.size() > 1; };
  if (std::ranges::none_of(writers, has_a_pair)) {
    throw InputError("no training writer has two genuine signatures to compare");
  }
  if (writers.size() == 1 && corpus.writers[writers[0]].forged.empty()) {
    throw InputError("the one training writer has no forgeries to be told apart from");
  }
  if (std::holds_alternative<PairBatches>(recipe.batches)) {
    return std::make_unique<PairSampler>(corpus, writers, recipe, seed);
  }
  return std::make_unique<WriterSampler>(corpus, writers, recipe, seed);
}

}  // namespace paraph
