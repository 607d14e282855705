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

// Indices of writers, ascending.
struct Split {
  std::vector<int> train;
  std::vector<int> validation;
  std::vector<int> test;
};

// Splits each corpus on its own, by the seed and its number of writers alone. Every share above
// zero gets a writer of every corpus; a corpus too small for that is an InputError.
Split split_writers(const Corpus& corpus, Shares shares, uint64_t seed);

}  // namespace paraph
