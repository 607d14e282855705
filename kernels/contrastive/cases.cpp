#include "kernels/check/column_shapes.h"
#include "kernels/contrastive/contrastive.h"

namespace paraph {
namespace {

// Some pairs name one row twice, which puts them at distance zero, and some are padding.
std::vector<Pair> random_pairs(int rows, int count) {
  Random random(rows);
  std::vector<Pair> pairs;
  for (int index = 0; index < count; ++index) {
    const int first = random.below(rows);
    const int second = index % 16 < 2 ? first : random.below(rows);
    const double weight = index % 16 == 15 ? 0 : random.uniform(0.5, 1.5);
    pairs.push_back({first, second, index % 2, static_cast<float>(weight)});
  }
  return pairs;
}

void add_contrastive_case(const ColumnCase& columns, int pairs_per_row) {
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    const int pair_count = shape.rows * pairs_per_row;
    // Margins near the typical distance leave pairs on both sides of each.
    const double typical = std::sqrt(shape.channels * 2.0 / 3);
    return ContrastiveLoss{.dtype = operands.dtype(),
                           .shape = shape,
                           .pair_count = pair_count,
                           .margins = {0.9 * typical, 1.1 * typical},
                           .embeddings = operands.input(shape.count()),
                           .pairs = operands.given(random_pairs(shape.rows, pair_count)),
                           .loss = operands.wide_output("loss", 1),
                           .gradient = operands.output("gradient", shape.count())};
  });
}

const CaseRegistration registration([] {
  add_contrastive_case(network_columns("twin-cnn loss", 1, 128), 8);
  for (const ColumnCase& columns : odd_columns()) add_contrastive_case(columns, 3);
});

}  // namespace
}  // namespace paraph
