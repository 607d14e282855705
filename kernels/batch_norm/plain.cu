// The definition of batch norm: one thread a channel for the sums, one a value for the rest.
#include "kernels/batch_norm/batch_norm.h"
#include "kernels/batch_norm/plain_moments.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

template <class T>
void statistics(const BatchNormStatistics& op, const Context& context) {
  for_each_index(context, op.shape.channels, [=] PARAPH_HD(int64_t channel) {
    store_channel_moments(as<T>(op.x), op.shape, static_cast<int>(channel), op.moments);
  });
}

template <class T>
void forward(const BatchNormForward& op, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    const auto normalize = op.of_channel<Wide<T>>(index % op.shape.channels);
    as<T>(op.y)[index] = T(op.dropout.apply(index, normalize(as<T>(op.x)[index])));
  });
}

template <class T>
void backward_weights(const BatchNormBackwardWeights& op, const Context& context) {
  for_each_index(context, op.shape.channels, [=] PARAPH_HD(int64_t channel) {
    const double mean = as<Wide<T>>(op.mean)[channel];
    double sum = 0;
    double centred_sum = 0;
    for (int64_t index = channel; index < op.shape.count(); index += op.shape.channels) {
      const auto dy = op.dropout.apply<Wide<T>>(index, as<T>(op.dy)[index]);
      if (op.kept_dy) as<T>(op.kept_dy)[index] = T(dy);
      sum += dy;
      centred_sum += dy * (as<T>(op.x)[index] - mean);
    }
    op.store<Wide<T>>(channel, sum, centred_sum);
  });
}

template <class T>
void backward_data(const BatchNormBackwardData& op, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    const auto gradient = op.norm.of_channel<Wide<T>>(index % op.shape.channels, op.shape.rows);
    as<T>(op.dx)[index] = T(gradient(as<T>(op.dy)[index], as<T>(op.x)[index]));
  });
}

const Registration registration{
    plain_variant(statistics<bf16>, statistics<float>, statistics<double>),
    plain_variant(forward<bf16>, forward<float>, forward<double>),
    plain_variant(backward_weights<bf16>, backward_weights<float>, backward_weights<double>),
    plain_variant(backward_data<bf16>, backward_data<float>, backward_data<double>)};

}  // namespace
}  // namespace paraph
