// The gradient of max pooling on the CPU. Threads share the rows of cells, and lanes are channels.
// Each pixel gathers from the windows over it and goes on through batch norm and ReLU in registers,
// so dx is written once and never read. Memory bounds it.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/max_pool/simd_cells.h"

#define HWY_TARGET_INCLUDE "kernels/max_pool/simd_backward.cpp"
#include "kernels/device/simd_columns.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

// dy in the lanes where this tap won, and zero in the others.
template <class T>
HWY_INLINE Pack<T> won_by(int tap, const uint8_t* winners, const T* dy, int count) {
  const hn::Rebind<uint8_t, hn::ScalableTag<Bit<T>>> bytes;
  const Bits<T> winner = hn::PromoteTo(bits_tag<T>, load_first(bytes, winners, count));
  return widen<T>(hn::IfThenElseZero(hn::Eq(winner, hn::Set(bits_tag<T>, tap)),
                                     load_first(bits_tag<T>, dy, count)));
}

template <class T, bool whole_packs, class Window>
void unpool_cells(const MaxPoolBackward& pool, Window window, const Context& context) {
  const PoolShape shape = pool.shape;
  const auto dx = Output<T>(pool.dx, shape.in_count(), shape.channels).maybe_over(pool.x);
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const PerChannel<T, ChannelGradient<float>> norm_gradients(tables, [&](int channel) {
    return pool.norm.mean ? pool.norm.of_channel<float>(channel, shape.in_pixels())
                          : ChannelGradient<float>{};
  });
  const ChannelSums<T> dbias(tables);

  on_all_threads([=](Share share) {
    const int out_height = shape.out_height();
    const int out_width = shape.out_width();
    const int64_t channels = shape.channels;
    const auto sums = dbias.start(share);
    const auto kept_scale = static_cast<float>(pool.kept_scale);

    // A pixel lies in its own cell's window, and in those `up` and `left` that reach it.
    const auto gather = [&](const auto& cell, int row, int column, int64_t channel, int count) {
      Pack<T> sum = empty_sum<T>();
      for (int up = 0; up * window.stride_y < window.height; ++up) {
        for (int left = 0; left * window.stride_x < window.width; ++left) {
          const int tap_row = row + up * window.stride_y;
          const int tap_column = column + left * window.stride_x;
          if (tap_row >= window.height || tap_column >= window.width) continue;
          const bool exists = cell.y >= up && cell.y - up < out_height && cell.x >= left &&
                              cell.x - left < out_width;
          if (!cell.is_inner && !exists) continue;
          const int64_t at = cell.out - (up * out_width + left) * channels + channel;
          sum = sum + won_by(tap_row * window.width + tap_column, pool.winners + at,
                             as<T>(pool.dy) + at, count);
        }
      }
      return lanewise([=](float won) { return won * kept_scale; }, sum);
    };
    const auto through_relu = [](float dy, float y) { return rectify_gradient(dy, y); };
    const auto visit = [&](const auto& cell) {
      for (int64_t channel = 0; channel < channels; channel += pack_size<T>) {
        const int count = whole_packs ? pack_size<T> : channels - channel;
        if (pool.x) cell.prefetch(as<T>(pool.x), window, channel, pack_size<T>);
        prefetch_ahead(as<T>(pool.dy) + cell.out + channel);
        prefetch_ahead(pool.winners + cell.out + channel);
        const auto through_norm = norm_gradients[channel];
        Pack<T> sum = empty_sum<T>();
#pragma GCC unroll 2
        for (int row = 0; row < window.stride_y; ++row) {
#pragma GCC unroll 2
          for (int column = 0; column < window.stride_x; ++column) {
            if (!cell.has_pixel(shape, window, row, column)) continue;
            const int64_t at = cell.in + (row * shape.width + column) * channels + channel;
            Pack<T> gradient = gather(cell, row, column, channel, count);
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

template <class T>
void backward(const MaxPoolBackward& pool, const Context& context) {
  if (OverlappingWindow::matches(pool.shape.window) && pool.shape.channels % pack_size<T> == 0) {
    unpool_cells<T, true>(pool, OverlappingWindow(), context);
  } else {
    unpool_cells<T, false>(pool, pool.shape.window, context);
  }
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{PARAPH_SIMD_VARIANT(backward, channel_workspace<MaxPoolBackward>)};

}  // namespace
}  // namespace paraph
#endif
