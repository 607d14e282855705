// The definition of the pair losses. One thread a pair finds its distance, and one a group its
// terms. Then one thread a row gathers from the pairs that name it, in the list's order, so no
// atomics are needed.
#include "kernels/device/for_each.cuh"
#include "kernels/pair_loss/terms.h"

namespace paraph {
namespace {

template <class Loss, class T>
void pair_loss(const Loss& op, const Context& context) {
  using Real = Wide<T>;
  const int width = op.shape.channels;
  const Metric metric = op.settings.metric;
  const T* embeddings = as<T>(op.embeddings);
  auto* terms = as<PairTerm<Real>>(context.workspace);
  auto* sums = reinterpret_cast<Real*>(terms + op.pair_count);

  for_each_index(context, op.pair_count, [=] PARAPH_HD(int64_t index) {
    const Pair pair = op.pairs[index];
    const Real powers = sum_of_powers<Real>(metric, embeddings + pair.first * width,
                                            embeddings + pair.second * width, width);
    terms[index] = {distance_from_powers(metric, powers), 0, 0};
  });

  for_each_index(context, op.pair_count,
                 [=] PARAPH_HD(int64_t index) { score_from(op, terms, static_cast<int>(index)); });

  for_each_index(context, op.shape.rows, [=] PARAPH_HD(int64_t row) {
    const T* own = embeddings + row * width;
    Real* sum = sums + row * width;
    for (int column = 0; column < width; ++column) sum[column] = 0;
    for (int index = 0; index < op.pair_count; ++index) {
      const Pair pair = op.pairs[index];
      if (pair.first != row && pair.second != row) continue;
      const T* other = embeddings + (pair.first == row ? pair.second : pair.first) * width;
      for (int column = 0; column < width; ++column) {
        sum[column] += terms[index].pull * signed_power<Real>(metric, own[column] - other[column]);
      }
    }
    T* gradient = as<T>(op.gradient) + row * width;
    for (int column = 0; column < width; ++column) gradient[column] = T(sum[column]);
  });

  for_each_index(context, 1, [=] PARAPH_HD(int64_t /*index*/) {
    double loss = 0;
    for (int index = 0; index < op.pair_count; ++index) loss += terms[index].loss;
    *as<Real>(op.loss) = Real(loss);
  });
}

template <class Loss>
Variant<Loss> variant() {
  auto plain =
      plain_variant(pair_loss<Loss, bf16>, pair_loss<Loss, float>, pair_loss<Loss, double>);
  plain.workspace_bytes = terms_and_sums_bytes;
  return plain;
}

const Registration registration{variant<ContrastiveLoss>(), variant<TripletLoss>()};

}  // namespace
}  // namespace paraph
