// Average pooling by 2x2 on the CPU. Threads share the rows of cells, and lanes are channels. Each
// value of x is read once and goes through every fused step in registers, so memory bounds it.
#include "kernels/average_pool/average_pool.h"
#include "kernels/max_pool/simd_cells.h"

#define HWY_TARGET_INCLUDE "kernels/average_pool/simd.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/max_pool/simd_steps.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

constexpr HalvingWindow window;

template <class T>
HWY_INLINE Pack<T> share_of(const Pack<T>& whole) {
  return lanewise([](float value) { return value / HalvingWindow::taps; }, whole);
}

// Calls `visit(index)` for a channel of each pixel that the cell has.
template <class Cell, class Visit>
HWY_INLINE void for_each_pixel(const PoolShape& shape, const Cell& cell, int channel,
                               const Visit& visit) {
#pragma GCC unroll 4
  for (int tap = 0; tap < HalvingWindow::taps; ++tap) {
    const int row = tap / HalvingWindow::width;
    const int column = tap % HalvingWindow::width;
    if (!cell.has_pixel(shape, window, row, column)) continue;
    visit(cell.in + int64_t{row * shape.width + column} * shape.channels + channel);
  }
}

template <class T>
void forward(const AveragePoolForward& pool, const Context& context) {
  const PoolShape shape = pool.shape;
  const T* x = as<T>(pool.x);
  const Output<T> y(pool.y, shape.out_count(), shape.channels);
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const PerChannel<T, Shift> from_pivot(tables, [&](int channel) { return Shift{-x[channel]}; });
  const PerChannel<T, ChannelNormalizer<float>> normalize(
      tables, [&](int channel) { return pool.norm.of_channel<float>(channel); });
  const ChannelSums<T> all_sums(tables);
  const ChannelSums<T> all_squares(tables);

  on_all_threads([=](Share share) {
    const auto sums = all_sums.start(share);
    const auto squares = all_squares.start(share);
    const auto visit = [&](const auto& cell) {
      for (int channel = 0; channel < shape.channels; channel += pack_size<T>) {
        const int count = shape.channels - channel;
        const auto offset_of = from_pivot[channel];
        Pack<T> total = empty_sum<T>();
        Pack<T> sum = empty_sum<T>();
        Pack<T> square = empty_sum<T>();
        for_each_pixel(shape, cell, channel, [&](int64_t at) {
          const Pack<T> value = load_pack(x + at, count);
          const Pack<T> offset = offset_of(value);
          total = total + value;
          sum = sum + offset;
          square = square + offset * offset;
        });
        if (cell.has_pixel(shape, window, 1, 1)) {
          Pack<T> average = share_of(total);
          if (pool.norm.mean) average = normalize[channel](average);
          y.store(cell.out + channel, average, count);
        }
        sums.add(channel, sum);
        squares.add(channel, square);
      }
    };
    for_each_cell(shape, window, share, ChannelSums<T>::flush_period, visit, [&] {
      sums.flush();
      squares.flush();
    });
  });

  if (pool.moments.mean) store_moments(pool.moments, shape, x, all_sums, all_squares);
}

template <class T>
void backward(const AveragePoolBackward& pool, const Context& context) {
  const auto gatherer = [=](const auto& cell, int64_t channel, int count) {
    const T* dy = as<T>(pool.dy) + cell.out + channel;
    const Pack<T> share = cell.has_pixel(pool.shape, window, 1, 1)
                              ? share_of(widen<T>(load_first(bits_tag<T>, dy, count)))
                              : empty_sum<T>();
    return [=](int /*row*/, int /*column*/) { return share; };
  };
  unpool<T, false>(pool, window, context, gatherer);
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{
    only_halving(PARAPH_SIMD_VARIANT(forward, channel_workspace<AveragePoolForward>)),
    only_halving(PARAPH_SIMD_VARIANT(backward, channel_workspace<AveragePoolBackward>))};

}  // namespace
}  // namespace paraph
#endif
