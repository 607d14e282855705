// The definition of max pooling: one thread an output value forward, and one a channel backward,
// where the bias gradient is a sum over it.
#include "kernels/batch_norm/plain_moments.h"
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/device/for_each.cuh"
#include "kernels/device/pixel.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {
namespace {

template <class T>
void forward(const MaxPoolForward& pool, const Context& context) {
  for_each_index(context, pool.shape.out_count(), [=] PARAPH_HD(int64_t index) {
    const PoolShape& shape = pool.shape;
    const PoolWindow& window = shape.window;
    const Position out = position_of(index, shape.out_height(), shape.out_width(), shape.channels);
    const Wide<T> sign = pool.gamma && as<Wide<T>>(pool.gamma)[out.channel] < 0 ? -1 : 1;
    Wide<T> best = 0;
    int winner = 0;
    for (int tap = 0; tap < window.height * window.width; ++tap) {
      const Position in{out.image, out.y * window.stride_y + tap / window.width,
                        out.x * window.stride_x + tap % window.width, out.channel};
      const Wide<T> value = as<T>(pool.x)[index_of(in, shape.height, shape.width, shape.channels)];
      if (tap == 0 || sign * value > sign * best) {
        best = value;
        winner = tap;
      }
    }
    as<T>(pool.y)[index] = T(best);
    if (pool.winners) pool.winners[index] = winner;
  });
  if (!pool.moments.mean) return;
  for_each_index(context, pool.shape.channels, [=] PARAPH_HD(int64_t channel) {
    store_channel_moments(as<T>(pool.x), {pool.shape.in_pixels(), pool.shape.channels},
                          static_cast<int>(channel), pool.moments);
  });
}

template <class T>
PARAPH_HD Wide<T> gather(const MaxPoolBackward& pool, int64_t index) {
  const PoolShape& shape = pool.shape;
  const PoolWindow& window = shape.window;
  const Position in = position_of(index, shape.height, shape.width, shape.channels);
  Wide<T> sum = 0;
  for (int row = in.y % window.stride_y; row < window.height && row <= in.y;
       row += window.stride_y) {
    for (int column = in.x % window.stride_x; column < window.width && column <= in.x;
         column += window.stride_x) {
      const Position out{in.image, (in.y - row) / window.stride_y,
                         (in.x - column) / window.stride_x, in.channel};
      if (out.y >= shape.out_height() || out.x >= shape.out_width()) continue;
      const int64_t at = index_of(out, shape.out_height(), shape.out_width(), shape.channels);
      if (pool.winners[at] == row * window.width + column) sum += as<T>(pool.dy)[at];
    }
  }
  return sum;
}

template <class T>
PARAPH_HD Wide<T> gradient_at(const MaxPoolBackward& pool, int64_t index) {
  Wide<T> gradient = gather<T>(pool, index);
  if (pool.norm.mean) {
    const auto through_norm =
        pool.norm.of_channel<Wide<T>>(index % pool.shape.channels, pool.shape.in_pixels());
    gradient = through_norm(gradient, as<T>(pool.x)[index]);
  }
  return pool.dbias ? rectify_gradient<Wide<T>>(gradient, as<T>(pool.x)[index]) : gradient;
}

template <class T>
void backward(const MaxPoolBackward& pool, const Context& context) {
  for_each_index(context, pool.shape.channels, [=] PARAPH_HD(int64_t channel) {
    double sum = 0;
    for (int64_t index = channel; index < pool.shape.in_count(); index += pool.shape.channels) {
      const Wide<T> gradient = gradient_at<T>(pool, index);
      as<T>(pool.dx)[index] = T(gradient);
      sum += gradient;
    }
    if (pool.dbias) as<Wide<T>>(pool.dbias)[channel] = Wide<T>(sum);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
