// The steps that the `plain` rungs of all pools share.
#pragma once

#include "kernels/batch_norm/plain_moments.h"
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/device/for_each.cuh"
#include "kernels/max_pool/windows.h"

namespace paraph {

// Ends the contest of one window: its best value, through any dropout, and the tap that won.
template <class T, class Pool>
PARAPH_HD void store_winner(const Pool& pool, int64_t index, Wide<T> best, int tap) {
  const auto kept = pool.dropout.template from<Wide<T>>(index);
  as<T>(pool.y)[index] = T(kept(0, best));
  if (pool.winners) pool.winners[index] = kept.keeps(0) ? tap : tap | dropped_bit;
}

// The sum of dy over the windows that x[index] won.
template <class T, class Pool>
PARAPH_HD Wide<T> winnings(const Pool& pool, int64_t index) {
  Wide<T> sum = 0;
  for_each_window_over(pool.shape, index, [&](int64_t at, int tap) {
    if (!pool.winners || pool.winners[at] == tap) sum += as<T>(pool.dy)[at];
  });
  return sum * Wide<T>(pool.kept_scale);
}

template <class T, class Pool>
PARAPH_HD Wide<T> through_any_norm(const Pool& pool, int64_t index, Wide<T> gradient) {
  if (!pool.norm.mean) return gradient;
  const auto through_norm =
      pool.norm.template of_channel<Wide<T>>(index % pool.shape.channels, pool.shape.in_pixels());
  return through_norm(gradient, as<T>(pool.x)[index]);
}

// One thread a channel.
template <class T, class Pool>
void store_any_moments(const Pool& pool, const Context& context) {
  if (!pool.moments.mean) return;
  for_each_index(context, pool.shape.channels, [=] PARAPH_HD(int64_t channel) {
    store_channel_moments(as<T>(pool.x), {pool.shape.in_pixels(), pool.shape.channels},
                          static_cast<int>(channel), pool.moments);
  });
}

// Writes `gradient_at(index)` to dx, one thread a value. With a `dbias` it first goes through the
// ReLU that made any x, and a thread takes a whole channel to sum it.
template <class T, class Pool, class GradientAt>
void store_gradients(const Pool& pool, const Context& context, GradientAt gradient_at) {
  if (!pool.dbias) {
    for_each_index(context, pool.shape.in_count(),
                   [=] PARAPH_HD(int64_t index) { as<T>(pool.dx)[index] = T(gradient_at(index)); });
    return;
  }
  for_each_index(context, pool.shape.channels, [=] PARAPH_HD(int64_t channel) {
    double sum = 0;
    for (int64_t index = channel; index < pool.shape.in_count(); index += pool.shape.channels) {
      Wide<T> gradient = gradient_at(index);
      if (pool.x) gradient = rectify_gradient<Wide<T>>(gradient, as<T>(pool.x)[index]);
      as<T>(pool.dx)[index] = T(gradient);
      sum += gradient;
    }
    as<Wide<T>>(pool.dbias)[channel] = Wide<T>(sum);
  });
}

}  // namespace paraph
