// What a pool's gradient goes through on its way to dx in the `simd` rung: back through the batch
// norm of x, and through the ReLU and bias that made x. Include this after simd_columns.h.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/max_pool/simd_cells.h"

#if defined(PARAPH_SIMD_STEPS_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_STEPS_TOGGLE
#undef PARAPH_SIMD_STEPS_TOGGLE
#else
#define PARAPH_SIMD_STEPS_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {

// The whole backward pass of a pool, but for how a pixel comes by its part of dy.
// `gatherer(cell, channel, count)` gives a function from a pixel's row and column in that cell to
// its pack of gradients.
template <class T, bool whole_packs, class Pool, class Window, class Gatherer>
void unpool(const Pool& pool, Window window, const Context& context, const Gatherer& gatherer) {
  const PoolShape shape = pool.shape;
  const auto dx = Output<T>(pool.dx, shape.in_count(), shape.channels).maybe_over(pool.x);
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const PerChannel<T, ChannelGradient<float>> norm_gradients(tables, [&](int channel) {
    return pool.norm.mean ? pool.norm.template of_channel<float>(channel, shape.in_pixels())
                          : ChannelGradient<float>{};
  });
  const ChannelSums<T> dbias(tables);

  on_all_threads([=](Share share) {
    const int64_t channels = shape.channels;
    const auto sums = dbias.start(share);
    const auto through_relu = [](float dy, float y) { return rectify_gradient(dy, y); };
    const auto visit = [&](const auto& cell) {
      for (int64_t channel = 0; channel < channels; channel += pack_size<T>) {
        const int count = whole_packs ? pack_size<T> : channels - channel;
        if (pool.x) cell.prefetch(as<T>(pool.x), window, channel, pack_size<T>);
        prefetch_ahead(as<T>(pool.dy) + cell.out + channel);
        const auto gather = gatherer(cell, channel, count);
        const auto through_norm = norm_gradients[channel];
        Pack<T> sum = empty_sum<T>();
#pragma GCC unroll 2
        for (int row = 0; row < window.stride_y; ++row) {
#pragma GCC unroll 2
          for (int column = 0; column < window.stride_x; ++column) {
            if (!cell.has_pixel(shape, window, row, column)) continue;
            const int64_t at = cell.in + (row * shape.width + column) * channels + channel;
            Pack<T> gradient = gather(row, column);
            if (pool.x) {
              const Pack<T> x = widen<T>(load_first(bits_tag<T>, as<T>(pool.x) + at, count));
              if (pool.norm.mean) gradient = through_norm(gradient, x);
              if (pool.dbias) gradient = lanewise(through_relu, gradient, x);
            }
            dx.store(at, gradient, count);
            sum = sum + gradient;
          }
        }
        sums.add(channel, sum);
      }
    };
    for_each_cell(shape, window, share, ChannelSums<T>::flush_period, visit, [&] { sums.flush(); });
  });
  if (pool.dbias) dbias.store_totals(pool.dbias);
}

}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_STEPS_TOGGLE
