#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/data/corpus.h"

namespace paraph {

// Percentages of writers. Only the test share may be zero.
struct Shares {
  int train = 80;
  int validation = 10;
  int test = 10;
};

// From "80/10/10".
Shares parse_shares(std::string_view text);
std::string text_of(Shares shares);

// Indices of writers, ascending.
struct Split {
  std::vector<int> train;
  std::vector<int> validation;
  std::vector<int> test;
};

// Splits each corpus on its own, by the seed and its number of writers alone. Every share above
// zero gets a writer of every corpus; a corpus too small for that is an InputError.
Split split_writers(const Corpus& corpus, Shares shares, uint64_t seed);

struct Fold {
  int index = 1;  // From 1 to count.
  int count = 2;
};

// From "2/5".
Fold parse_fold(std::string_view text);
std::string text_of(Fold fold);

// Within each corpus the fold's writers are the test set, so that for one seed every writer is
// tested in exactly one fold. About an eighth of the others validate, and at least 2 where
// possible.
Split split_fold(const Corpus& corpus, Fold fold, uint64_t seed);

// Keeps `count` of the training writers. For one seed, a larger count keeps all of a smaller one's.
Split with_training_writers(Split split, int count, uint64_t seed);

}  // namespace paraph
