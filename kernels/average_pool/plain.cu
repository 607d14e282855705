// The definition of average pooling: one thread a value that is written.
#include "kernels/average_pool/average_pool.h"
#include "kernels/max_pool/plain_steps.cuh"

namespace paraph {
namespace {

template <class T>
void forward(const AveragePoolForward& pool, const Context& context) {
  const int taps = pool.shape.window.taps();
  for_each_index(context, pool.shape.out_count(), [=] PARAPH_HD(int64_t index) {
    Wide<T> sum = 0;
    for (int tap = 0; tap < taps; ++tap) sum += as<T>(pool.x)[tap_index(pool.shape, index, tap)];
    const auto normalize = pool.norm.of_channel<Wide<T>>(index % pool.shape.channels);
    as<T>(pool.y)[index] = T(normalize(sum / Wide<T>(taps)));
  });
  store_any_moments<T>(pool, context);
}

template <class T>
void backward(const AveragePoolBackward& pool, const Context& context) {
  store_gradients<T>(pool, context, [=] PARAPH_HD(int64_t index) {
    Wide<T> sum = 0;
    for_each_window_over(pool.shape, index,
                         [&](int64_t at, int /*tap*/) { sum += as<T>(pool.dy)[at]; });
    return through_any_norm<T>(pool, index, sum / Wide<T>(pool.shape.window.taps()));
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
