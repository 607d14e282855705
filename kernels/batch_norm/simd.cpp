// Batch norm on the CPU. Each thread streams through its own rows once, so memory bounds all four.
#include "kernels/batch_norm/batch_norm.h"
#include "kernels/batch_norm/simd_moments.h"

#define HWY_TARGET_INCLUDE "kernels/batch_norm/simd.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/dropout/simd_mask.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void statistics(const BatchNormStatistics& op, const Context& context) {
  const T* x = as<T>(op.x);
  Tables tables = strip_tables(context, op.shape);
  const PerChannel<T, Shift> from_pivot(tables, [&](int channel) { return Shift{-x[channel]}; });
  const ChannelSums<T> sums(tables);
  const ChannelSums<T> squares(tables);
  const auto add_terms = [=](Place place, const auto& sum, const auto& square) {
    const Pack<T> offset = from_pivot[place.column](load_pack(x + place.at, place.count));
    sum.add(place, offset);
    square.add(place, offset * offset);
  };
  for_each_pack<T>(op.shape, add_terms, sums, squares);
  store_moments(op.moments, op.shape, x, sums, squares);
}

template <class T>
void forward(const BatchNormForward& op, const Context& context) {
  const T* x = as<T>(op.x);
  const Output<T> y(op.y, op.shape.count());
  Tables tables = strip_tables(context, op.shape);
  const PerChannel<T, ChannelNormalizer<float>> normalize(
      tables, [&](int channel) { return op.of_channel<float>(channel); });
  for_each_pack<T>(op.shape, [=, kept = KeptValues(op.dropout)](Place place) mutable {
    const Pack<T> values = normalize[place.column](load_pack(x + place.at, place.count));
    y.store(place.at, kept.apply(place.at, values), place.count);
  });
}

template <class T>
void backward_weights(const BatchNormBackwardWeights& op, const Context& context) {
  const T* x = as<T>(op.x);
  const T* dy = as<T>(op.dy);
  Tables tables = strip_tables(context, op.shape);
  const PerChannel<T, Shift> centre(
      tables, [&](int channel) { return Shift{-as<float>(op.mean)[channel]}; });
  const ChannelSums<T> sums(tables);
  const ChannelSums<T> centred_sums(tables);
  const auto kept_dy = Output<T>(op.kept_dy, op.shape.count()).maybe_over(dy);
  const auto add_terms = [=, kept = KeptValues(op.dropout)](Place place, const auto& sum,
                                                            const auto& centred_sum) mutable {
    const Pack<T> gradient = kept.apply(place.at, load_pack(dy + place.at, place.count));
    if (op.kept_dy) kept_dy.store(place.at, gradient, place.count);
    const Pack<T> centred = centre[place.column](load_pack(x + place.at, place.count));
    sum.add(place, gradient);
    centred_sum.add(place, gradient * centred);
  };
  for_each_pack<T>(op.shape, add_terms, sums, centred_sums);
  for (int channel = 0; channel < op.shape.channels; ++channel) {
    op.store<float>(channel, sums.total(channel), centred_sums.total(channel));
  }
}

template <class T>
void backward_data(const BatchNormBackwardData& op, const Context& context) {
  const T* x = as<T>(op.x);
  const T* dy = as<T>(op.dy);
  const Output<T> dx(op.dx, op.shape.count());
  Tables tables = strip_tables(context, op.shape);
  const PerChannel<T, ChannelGradient<float>> through_norm(
      tables, [&](int channel) { return op.norm.of_channel<float>(channel, op.shape.rows); });
  for_each_pack<T>(op.shape, [=](Place place) {
    const Pack<T> gradient = through_norm[place.column](load_pack(dy + place.at, place.count),
                                                        load_pack(x + place.at, place.count));
    dx.store(place.at, gradient, place.count);
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{
    PARAPH_SIMD_VARIANT(statistics, channel_workspace<BatchNormStatistics>),
    PARAPH_SIMD_VARIANT(forward, channel_workspace<BatchNormForward>),
    PARAPH_SIMD_VARIANT(backward_weights, channel_workspace<BatchNormBackwardWeights>),
    PARAPH_SIMD_VARIANT(backward_data, channel_workspace<BatchNormBackwardData>)};

}  // namespace
}  // namespace paraph
#endif
