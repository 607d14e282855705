// Average pooling by 2x2 on the CPU. Threads share the rows of cells, and lanes are channels. Each
// value of x is read once and goes through every fused step in registers, so memory bounds it.
//
// One channel may be averaged over any window, forward only. Lanes are then columns.
#include <numeric>

#include "kernels/average_pool/average_pool.h"
#include "kernels/batch_norm/simd_moments.h"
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
void halve(const AveragePoolForward& pool, const Context& context) {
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
        if (!pool.moments.mean) continue;
        sums.add(channel, sum);
        squares.add(channel, square);
      }
    };
    for_each_cell(shape, window, share, ChannelSums<T>::flush_period, visit, [&] {
      sums.flush();
      squares.flush();
    });
  });

  if (!pool.moments.mean) return;
  store_moments(pool.moments, {shape.in_pixels(), shape.channels}, x, all_sums, all_squares);
}

// Sums the columns under a row of windows, and then each window's columns.
template <class T>
void average_one_channel(const AveragePoolForward& pool, const Context& context) {
  const PoolShape shape = pool.shape;
  const PoolWindow size = shape.window;
  const auto all_sums = Scratch(context.workspace).take_for_shares<float>(shape.width + most_lanes);
  on_all_threads([=](Share share) {
    float* sums = all_sums[share.index];
    const Share::Span span = share.of(shape.images * shape.out_height());
    for (int64_t line = span.begin; line < span.end; ++line) {
      const int64_t top =
          line / shape.out_height() * shape.height + line % shape.out_height() * size.stride_y;
      for (int at = 0; at < shape.width; at += lanes) {
        Floats sum = splat(0);
        for (int64_t row = top; row < top + size.height; ++row) {
          sum = hn::Add(sum, load(as<T>(pool.x) + row * shape.width + at, shape.width - at));
        }
        store(sum, sums + at);
      }
      T* y = as<T>(pool.y) + line * shape.out_width();
      for (int column = 0; column < shape.out_width(); ++column) {
        const float* first = sums + column * size.stride_x;
        y[column] = T(std::accumulate(first, first + size.width, 0.0F) / size.taps());
      }
    }
  });
}

template <class T>
void forward(const AveragePoolForward& pool, const Context& context) {
  (HalvingWindow::matches(pool.shape.window) ? halve<T> : average_one_channel<T>)(pool, context);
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

size_t forward_workspace(const AveragePoolForward& pool, const DeviceInfo& device) {
  return HalvingWindow::matches(pool.shape.window)
             ? channel_workspace<AveragePoolForward>(pool, device)
             : Scratch::bytes_for_shares<float>(pool.shape.width + most_lanes);
}

Variant<AveragePoolForward> forward_variant() {
  auto simd = PARAPH_SIMD_VARIANT(forward, forward_workspace);
  simd.supports = [others = simd.supports](const AveragePoolForward& pool,
                                           const DeviceInfo& device) {
    const bool is_one_channel = pool.shape.channels == 1 && !pool.moments.mean && !pool.norm.mean;
    return (HalvingWindow::matches(pool.shape.window) || is_one_channel) &&
           (!others || others(pool, device));
  };
  return simd;
}

const Registration registration{
    forward_variant(),
    only_halving(PARAPH_SIMD_VARIANT(backward, channel_workspace<AveragePoolBackward>))};

}  // namespace
}  // namespace paraph
#endif
