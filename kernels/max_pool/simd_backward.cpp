// The gradient of max pooling on the CPU. Threads share the rows of cells, and lanes are channels.
// Each pixel gathers from the windows over it and goes on through batch norm and ReLU in registers,
// so dx is written once and never read. Memory bounds it.
#include "kernels/max_pool/simd_cells.h"

#define HWY_TARGET_INCLUDE "kernels/max_pool/simd_backward.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/max_pool/simd_steps.h"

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
  const int out_height = pool.shape.out_height();
  const int out_width = pool.shape.out_width();
  const int64_t channels = pool.shape.channels;
  const auto kept_scale = static_cast<float>(pool.kept_scale);
  const auto gatherer = [=](const auto& cell, int64_t channel, int count) {
    prefetch_ahead(pool.winners + cell.out + channel);
    // A pixel lies in its own cell's window, and in those `up` and `left` that reach it.
    return [&, channel, count](int row, int column) {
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
  };
  unpool<T, whole_packs>(pool, window, context, gatherer);
}

template <class T>
void backward(const MaxPoolBackward& pool, const Context& context) {
  with_window(pool.shape, pack_size<T>, [&](auto window, auto whole_packs) {
    unpool_cells<T, whole_packs>(pool, window, context);
  });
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
