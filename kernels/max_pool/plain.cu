// The definition of max pooling: one thread a value that is written.
#include "kernels/max_pool/max_pool.h"
#include "kernels/max_pool/plain_steps.cuh"

namespace paraph {
namespace {

template <class T>
void forward(const MaxPoolForward& pool, const Context& context) {
  for_each_index(context, pool.shape.out_count(), [=] PARAPH_HD(int64_t index) {
    const int64_t channel = index % pool.shape.channels;
    const Wide<T> sign = pool.gamma && as<Wide<T>>(pool.gamma)[channel] < 0 ? -1 : 1;
    Wide<T> best = 0;
    int winner = 0;
    for (int tap = 0; tap < pool.shape.window.taps(); ++tap) {
      const Wide<T> value = as<T>(pool.x)[tap_index(pool.shape, index, tap)];
      if (tap == 0 || sign * value > sign * best) {
        best = value;
        winner = tap;
      }
    }
    if (pool.follows_relu && rectify_gradient<Wide<T>>(1, best) == 0) winner |= dropped_bit;
    store_winner<T>(pool, index, pool.norm.of_channel<Wide<T>>(channel)(best), winner);
  });
  store_any_moments<T>(pool, context);
}

template <class T>
void backward(const MaxPoolBackward& pool, const Context& context) {
  store_gradients<T>(pool, context, [=] PARAPH_HD(int64_t index) {
    return through_any_norm<T>(pool, index, winnings<T>(pool, index));
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
