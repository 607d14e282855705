#pragma once

#include <memory>
#include <vector>

#include "models/nets/feed.h"

namespace paraph {

// What one step trains on. Pairs name places in the selection, and their weights sum to one.
struct Batch {
  Selection selection;
  std::vector<Pair> pairs;
};

// A batch is a function of the seed and the step alone, so a resumed run sees the same ones, and
// all batches have the same sizes.
class Sampler {
 public:
  virtual ~Sampler() = default;

  virtual Batch batch(int64_t step) = 0;
  virtual double steps_per_epoch() const = 0;
};

// `corpus` and `recipe` must outlive it. Throws an InputError if `writers` give nothing to learn
// from.
std::unique_ptr<Sampler> make_sampler(const Corpus& corpus, const std::vector<int>& writers,
                                      const Recipe& recipe, uint64_t seed);

}  // namespace paraph
