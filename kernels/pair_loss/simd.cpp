// The pair losses on the CPU. One thread goes through the pairs and adds each one's pull to both of
// its rows. Everything fits in L2, and more threads would need sums of their own.
#include <algorithm>

#include "kernels/pair_loss/terms.h"

#define HWY_TARGET_INCLUDE "kernels/pair_loss/simd.cpp"
#include "kernels/device/simd.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

// With the metric a constant, the compiler vectorises the loops along channels.
template <Metric metric, class T, class Loss>
void pair_loss(const Loss& op, const Context& context) {
  const int width = op.shape.channels;
  const auto row = [&](int index) { return as<T>(op.embeddings) + index * width; };
  auto* terms = as<PairTerm<float>>(context.workspace);
  auto* sums = reinterpret_cast<float*>(terms + op.pair_count);

  for (int index = 0; index < op.pair_count; ++index) {
    const T* first = row(op.pairs[index].first);
    const T* second = row(op.pairs[index].second);
    float powers = 0;
#pragma omp simd reduction(+ : powers)
    for (int channel = 0; channel < width; ++channel) {
      powers += sum_of_powers<float>(metric, first + channel, second + channel, 1);
    }
    terms[index] = {distance_from_powers(metric, powers), 0, 0};
  }
  for (int index = 0; index < op.pair_count; ++index) score_from(op, terms, index);

  std::fill_n(sums, op.shape.count(), 0);
  double loss = 0;
  for (int index = 0; index < op.pair_count; ++index) {
    const Pair pair = op.pairs[index];
    const float pull = terms[index].pull;
    loss += terms[index].loss;
    if (pull == 0 || pair.first == pair.second) continue;
    const T* first = row(pair.first);
    const T* second = row(pair.second);
    float* first_sums = sums + pair.first * width;
    float* second_sums = sums + pair.second * width;
#pragma omp simd
    for (int channel = 0; channel < width; ++channel) {
      const float part = pull * signed_power<float>(metric, first[channel] - second[channel]);
      first_sums[channel] += part;
      second_sums[channel] -= part;
    }
  }

  *as<float>(op.loss) = static_cast<float>(loss);
  const auto count = static_cast<int>(op.shape.count());
  for (int at = 0; at < count; at += lanes) {
    store(load(sums + at, count - at), as<T>(op.gradient) + at, count - at);
  }
}

template <class T, class Loss>
void by_metric(const Loss& op, const Context& context) {
  switch (op.settings.metric) {
    case Metric::manhattan:
      return pair_loss<Metric::manhattan, T>(op, context);
    case Metric::euclidean:
      return pair_loss<Metric::euclidean, T>(op, context);
    case Metric::minkowski:
      return pair_loss<Metric::minkowski, T>(op, context);
  }
}

template <class T>
void contrastive(const ContrastiveLoss& op, const Context& context) {
  by_metric<T>(op, context);
}

template <class T>
void triplet(const TripletLoss& op, const Context& context) {
  by_metric<T>(op, context);
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
const Registration registration{PARAPH_SIMD_VARIANT(contrastive, terms_and_sums_bytes),
                                PARAPH_SIMD_VARIANT(triplet, terms_and_sums_bytes)};
}  // namespace paraph
#endif
