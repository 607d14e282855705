// Max pooling on the CPU. Threads share the rows of cells, and lanes are channels. Values are
// compared as the integers that they are stored as, so bf16 goes twice as wide as floats would.
// Windows overlap in L1, and x comes from memory once, which is the bound.
#include "kernels/batch_norm/simd_moments.h"
#include "kernels/max_pool/simd_cells.h"

#define HWY_TARGET_INCLUDE "kernels/max_pool/simd_forward.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/dropout/simd_mask.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
constexpr Bit<T> sign_bit = hwy::LimitsMin<Bit<T>>();

// Turns sign and magnitude into two's complement, which orders as the reals do, and back again.
template <class T>
HWY_INLINE Bits<T> swap_order(Bits<T> bits) {
  const auto negative = hn::Lt(bits, hn::Zero(bits_tag<T>));
  return hn::IfThenElse(negative, hn::Sub(hn::Set(bits_tag<T>, sign_bit<T>), bits), bits);
}

template <class T>
struct Maximum {
  Bits<T> value;
  Bits<T> winner;
};

// Lanes whose sign bit is set in `flips` take the minimum.
template <class T, class Window>
HWY_INLINE Maximum<T> window_maximum(const T* corner, Window window, int64_t row_pitch,
                                     int64_t channels, Bits<T> flips, int count) {
  Bits<T> best = hn::Set(bits_tag<T>, sign_bit<T>);
  Bits<T> winner = hn::Zero(bits_tag<T>);
  for (int row = 0; row < window.height; ++row) {
    for (int column = 0; column < window.width; ++column) {
      const T* tap = corner + row * row_pitch + column * channels;
      const Bits<T> key = swap_order<T>(hn::Xor(load_first(bits_tag<T>, tap, count), flips));
      winner = hn::IfThenElse(hn::Gt(key, best), hn::Set(bits_tag<T>, row * window.width + column),
                              winner);
      best = hn::Max(key, best);
    }
  }
  return {hn::Xor(swap_order<T>(best), flips), winner};
}

template <class T, bool whole_packs, class Window>
void pool_cells(const MaxPoolForward& pool, Window window, const Context& context) {
  const PoolShape shape = pool.shape;
  const T* x = as<T>(pool.x);
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  auto* flips = tables.scratch.take<Bit<T>>(tables.padded_width());
  for (int channel = 0; channel < shape.channels; ++channel) {
    flips[channel] = pool.gamma && as<float>(pool.gamma)[channel] < 0 ? sign_bit<T> : 0;
  }
  const PerChannel<T, Shift> from_pivot(tables, [&](int channel) { return Shift{-x[channel]}; });
  const PerChannel<T, ChannelNormalizer<float>> normalize(
      tables, [&](int channel) { return pool.norm.of_channel<float>(channel); });
  const ChannelSums<T> all_sums(tables);
  const ChannelSums<T> all_squares(tables);

  on_all_threads([=](Share share) {
    const int64_t channels = shape.channels;
    const int64_t row_pitch = shape.width * channels;
    const int out_height = shape.out_height();
    const int out_width = shape.out_width();
    const auto sums = all_sums.start(share);
    const auto squares = all_squares.start(share);
    const Narrower narrow;
    KeptValues kept(pool.dropout);

    const auto pool_window = [&](const auto& cell, int64_t channel, int count) {
      Maximum<T> maximum = window_maximum(x + cell.in + channel, window, row_pitch, channels,
                                          load_first(bits_tag<T>, flips + channel, count), count);
      if (pool.follows_relu) {
        maximum.winner =
            hn::IfThenElse(hn::Gt(maximum.value, hn::Zero(bits_tag<T>)), maximum.winner,
                           hn::Or(maximum.winner, hn::Set(bits_tag<T>, dropped_bit)));
      }
      if (pool.norm.mean) maximum.value = narrow(normalize[channel](widen<T>(maximum.value)));
      if (pool.dropout.counter) {
        maximum = {narrow(kept.apply(cell.out + channel, widen<T>(maximum.value))),
                   kept.mark(bits_tag<T>, cell.out + channel, maximum.winner)};
      }
      store_first(maximum.value, bits_tag<T>, as<T>(pool.y) + cell.out + channel, count);
      if (!pool.winners) return;
      const hn::Rebind<uint8_t, hn::ScalableTag<Bit<T>>> bytes;
      store_first(hn::DemoteTo(bytes, maximum.winner), bytes, pool.winners + cell.out + channel,
                  count);
    };
    const auto add_moments = [&](const auto& cell, int64_t channel, int count) {
      const auto offset_of = from_pivot[channel];
      Pack<T> sum = empty_sum<T>();
      Pack<T> square = empty_sum<T>();
      for (int row = 0; row < window.stride_y; ++row) {
        for (int column = 0; column < window.stride_x; ++column) {
          if (!cell.has_pixel(shape, window, row, column)) continue;
          const T* pixel = x + cell.in + row * row_pitch + column * channels;
          const Pack<T> offset =
              offset_of(widen<T>(load_first(bits_tag<T>, pixel + channel, count)));
          sum = sum + offset;
          square = square + offset * offset;
        }
      }
      sums.add(channel, sum);
      squares.add(channel, square);
    };
    const auto visit = [&](const auto& cell) {
      for (int64_t channel = 0; channel < channels; channel += pack_size<T>) {
        const int count = whole_packs ? pack_size<T> : shape.channels - channel;
        cell.prefetch(x, window, channel, pack_size<T>);
        if (cell.is_inner || (cell.y < out_height && cell.x < out_width)) {
          pool_window(cell, channel, count);
        }
        if (pool.moments.mean) add_moments(cell, channel, count);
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

template <class T>
void forward(const MaxPoolForward& pool, const Context& context) {
  with_window(pool.shape, pack_size<T>, [&](auto window, auto whole_packs) {
    pool_cells<T, whole_packs>(pool, window, context);
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{PARAPH_SIMD_VARIANT(forward, channel_workspace<MaxPoolForward>)};

}  // namespace
}  // namespace paraph
#endif
