#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <optional>
#include "models/data/corpus.h"

namespace paraph {

// What a query is: the writer's own signature, an imitation of it, or another writer's own.
enum class Label { genuine, skilled, random };

std::string_view label_name(Label label);

class NotFiniteDistance : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Decision {
  int writer = 0;
  int reference_set = 0;  // Index into Trial::reference_sets.
  int query = 0;          // Index of a sample.
  Label label = Label::genuine;
  float distance = 0;  // Smaller is more alike.
};

struct Protocol {
  int references = 1;
  bool first = false;  // Each writer's first genuine samples are the references, not seeded draws.
  uint64_t seed = 0;
};

// All that a verifier is asked about some writers.
struct Trial {
  std::vector<std::vector<int>> reference_sets;  // Indices of samples.
  std::vector<Decision> decisions;
  int writers_left_out = 0;  // Those with too few samples for one decision of their own.
};

// With one reference: all unordered genuine pairs and all genuine-forgery pairs of each writer.
// With several, or with `first`: each remaining sample against each set of references. Random
// forgeries are seeded draws from the genuine samples of the other given writers of the same
// corpus.
Trial list_decisions(const Corpus& corpus, const std::vector<int>& writers,
                     const Protocol& protocol);

// The kind on which these writers can set a threshold: skilled if they have any. Empty if they
// offer no forgery, or no pair of genuine signatures.
std::optional<Label> forgeries_among(const Corpus& corpus, const std::vector<int>& writers);

// The distance between two samples, given by index. It is called from one thread.
using SampleDistance = std::function<float(int reference, int query)>;

// Throws unless it is finite: a NaN would fail every comparison and pass for a verdict.
void check_distance(float distance);

// The mean of the query's distances to the references, checked.
float distance_to_references(std::span<const int> references, int query,
                             const SampleDistance& distance);

void fill_distances(Trial& trial, const SampleDistance& distance);

}  // namespace paraph
