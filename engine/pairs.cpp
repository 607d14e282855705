#include "engine/pairs.h"

#include <fmt/core.h>

namespace paraph {
namespace {

void expect_rows(const Tensor& embeddings, std::span<const Pair> pairs) {
  expect_rank(embeddings, 2, "the embeddings");
  const int rows = embeddings.shape()[0];
  for (const Pair& pair : pairs) {
    for (const int row : {pair.first, pair.second}) {
      if (row >= 0 && row < rows) continue;
      expect(false, fmt::format("a pair names row {}, but the embeddings have {}", row, rows));
    }
  }
}

}  // namespace

Tensor contrastive_loss(const Tensor& embeddings, std::span<const Pair> pairs,
                        PairLossSettings settings) {
  expect_rows(embeddings, pairs);
  const Tensor list = Tensor::of_structs<Pair>(embeddings.device(), std::ssize(pairs));
  list.write_structs(pairs);
  return contrastive_loss(embeddings, list, settings);
}

std::vector<float> pair_distances(const Tensor& embeddings, std::span<const Pair> pairs,
                                  Metric metric) {
  expect_rows(embeddings, pairs);
  const std::vector<float> values = embeddings.read();
  const int width = embeddings.shape()[1];
  std::vector<float> distances;
  for (const Pair& pair : pairs) {
    const auto sum = sum_of_powers<float>(metric, &values[pair.first * width],
                                          &values[pair.second * width], width);
    distances.push_back(distance_from_powers(metric, sum));
  }
  return distances;
}

}  // namespace paraph
