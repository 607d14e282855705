#include <fmt/core.h>

#include "kernels/check/column_shapes.h"
#include "kernels/pair_loss/pair_loss.h"

namespace paraph {
namespace {

// Groups of one to eight pairs. Some name one row twice, at distance zero, and some are padding.
std::vector<Pair> random_pairs(int rows, int count) {
  Random random(rows);
  std::vector<Pair> pairs;
  int first = 0;
  for (int index = 0; index < count; ++index) {
    if (index % 8 == 0 || random.chance(0.1)) first = random.below(rows);
    const int second = index % 16 < 2 ? first : random.below(rows);
    const double weight = index % 16 == 15 ? 0 : random.uniform(0.5, 1.5);
    pairs.push_back({first, second, index % 2, static_cast<float>(weight)});
  }
  return pairs;
}

// Between two rows of values drawn evenly from [-1, 1).
double typical_distance(Metric metric, int channels) {
  const double mean_power = metric == Metric::minkowski ? 0.8 : 2.0 / 3;
  return distance_from_powers(metric, channels * mean_power);
}

template <class Loss>
void add_loss_case(ColumnCase columns, int pairs_per_row, PairLossSettings settings) {
  columns.name.text +=
      fmt::format(" p={} mining {}{}", static_cast<int>(settings.metric),
                  static_cast<int>(settings.mining), settings.squared ? " squared" : "");
  // Margins that leave terms on both sides of each.
  const double typical = typical_distance(settings.metric, columns.given.channels);
  settings.margins = std::is_same_v<Loss, TripletLoss> ? Margins{0, 0.037 * typical}
                                                       : Margins{0.9 * typical, 1.1 * typical};
  add_case(columns.name, [=](Operands& operands) {
    const Columns shape = columns.shape(operands);
    const int pair_count = shape.rows * pairs_per_row;
    return Loss{{.dtype = operands.dtype(),
                 .shape = shape,
                 .pair_count = pair_count,
                 .settings = settings,
                 .embeddings = operands.input(shape.count()),
                 .pairs = operands.given(random_pairs(shape.rows, pair_count)),
                 .loss = operands.wide_output("loss", 1),
                 .gradient = operands.output("gradient", shape.count())}};
  });
}

template <class Loss>
void add_loss_cases(const std::string& network) {
  add_loss_case<Loss>(network_columns(network + " loss", 1, 128), 8, {});
  for (const ColumnCase& columns : odd_columns()) add_loss_case<Loss>(columns, 3, {});
  for (const Metric metric : {Metric::manhattan, Metric::euclidean, Metric::minkowski}) {
    for (const Mining mining : {Mining::all, Mining::hard, Mining::semi_hard}) {
      add_loss_case<Loss>({{"23x36"}, {23, 36}}, 5, {.metric = metric, .mining = mining});
    }
  }
}

const CaseRegistration registration([] {
  add_loss_cases<ContrastiveLoss>("twin-cnn");
  add_loss_cases<TripletLoss>("tssn");
  add_loss_case<TripletLoss>({{"23x36"}, {23, 36}}, 5, {.squared = true});
});

}  // namespace
}  // namespace paraph
