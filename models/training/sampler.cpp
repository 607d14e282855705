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

class ListSampler final : public Sampler {
 public:
  ListSampler(const Corpus& corpus, const std::vector<int>& writers, const Recipe& recipe,
              uint64_t seed)
      : corpus_(corpus),
        augmentation_(recipe.augmentation),
        sizes_(std::get<ListBatches>(recipe.batches)),
        makes_triplets_(recipe.loss == Loss::triplet),
        seed_(seed),
        writers_(writers),
        pairs_(list_pairs(), seed) {}

  Batch batch(int64_t step) override {
    Random random = random_for(seed_, Purpose::step, step);
    Batch batch;
    const float weight = (makes_triplets_ ? 0.5F : 1.0F) / sizes_.size;
    for (int index = 0; index < sizes_.size; ++index) {
      const Pair pair = pairs_.at(step * sizes_.size + index);
      const int anchor = static_cast<int>(batch.selection.placements.size());
      WriterAugmenter augmenter(augmentation_, corpus_, random);
      augmenter.add(pair.first, batch.selection);
      augmenter.add(pair.second, batch.selection);
      batch.pairs.push_back({anchor, anchor + 1, pair.forged, weight});
      if (!makes_triplets_) continue;
      const int writer = corpus_.samples[pair.first].writer;
      augmenter.add(draw(impostors(corpus_, writers_, writer, random), 1, random)[0],
                    batch.selection);
      batch.pairs.push_back({anchor, anchor + 2, 1, weight});
    }
    return batch;
  }

  double steps_per_epoch() const override {
    return static_cast<double>(pairs_.size()) / sizes_.size;
  }

 private:
  // These pairs name samples of the corpus.
  std::vector<Pair> list_pairs() const {
    std::vector<Pair> all;
    for (const int writer : writers_) {
      Random random = random_for(seed_, Purpose::pairs, writer);
      const std::vector<int>& genuine = corpus_.writers[writer].genuine;
      const std::vector<int> forged = impostors(corpus_, writers_, writer, random);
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
      if (!makes_triplets_) keep(unlike, sizes_.forged_pairs_per_writer);
    }
    return all;
  }

  const Corpus& corpus_;
  const Augmentation& augmentation_;
  ListBatches sizes_;
  bool makes_triplets_;
  uint64_t seed_;
  std::vector<int> writers_;
  Deck<Pair> pairs_;
};

class WriterSampler final : public Sampler {
 public:
  WriterSampler(const Corpus& corpus, const std::vector<int>& writers, const Recipe& recipe,
                uint64_t seed)
      : corpus_(corpus),
        augmentation_(recipe.augmentation),
        sizes_(std::get<WriterBatches>(recipe.batches)),
        needs_anchors_(recipe.loss == Loss::triplet || recipe.pair_loss.mining != Mining::all),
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
      WriterAugmenter augmenter(augmentation_, corpus_, random);
      for (const int sample : genuine) augmenter.add(sample, batch.selection);
      for (const int sample : forged) augmenter.add(sample, batch.selection);
    }
    batch.pairs = all_pairs(chosen);
    // A writer with few signatures repeats them, and one paired with itself teaches nothing.
    for (Pair& pair : batch.pairs) {
      const auto& placements = batch.selection.placements;
      if (placements[pair.first].image == placements[pair.second].image) pair.weight = 0;
    }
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
    const double alike = writers * genuine * (genuine - 1) / (needs_anchors_ ? 1.0 : 2.0);
    const bool crosses = writers > 1 && random_share > 0;
    const float like = 0.5 / alike;
    const float skilled = 0.5 * (crosses ? 1 - random_share : 1) / (writers * genuine * forged);
    // Each anchor meets the next few writers, round the ring, so that no pair comes twice.
    const int others = crosses ? std::max((writers - 1) / 2, 1) : 0;
    const int stride = genuine + forged;
    std::vector<Pair> pairs;
    for (int place = 0; place < writers; ++place) {
      const int start = place * stride;
      for (int first = 0; first < genuine; ++first) {
        for (int second = needs_anchors_ ? 0 : first; second < stride; ++second) {
          if (second == first) continue;
          const bool is_forged = second >= genuine;
          pairs.push_back({start + first, start + second, is_forged, is_forged ? skilled : like});
        }
        for (int ahead = 1; ahead <= others; ++ahead) {
          const int other = (place + ahead) % writers;
          // A small corpus puts a writer in a step twice, and nobody forges their own hand.
          const double share = chosen[other] == chosen[place] ? 0 : random_share;
          const float weight = 0.5 * share / (writers * genuine * others);
          pairs.push_back({start + first, other * stride + first, 1, weight});
        }
      }
    }
    return pairs;
  }

  const Corpus& corpus_;
  const Augmentation& augmentation_;
  WriterBatches sizes_;
  bool needs_anchors_;  // then each genuine pair is listed from both of its ends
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
  if (std::holds_alternative<ListBatches>(recipe.batches)) {
    return std::make_unique<ListSampler>(corpus, writers, recipe, seed);
  }
  return std::make_unique<WriterSampler>(corpus, writers, recipe, seed);
}

}  // namespace paraph
