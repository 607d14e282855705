// Max pooling with one thread for a pack of channels at each output pixel. Windows overlap, but the
// caches serve the repeats, so x leaves memory once and memory bounds it.
//
// For the statistics a thread also sums the cell of x that starts where its window does and is one
// stride large. The grid then reaches past the last window, to the edge of x.
#include "kernels/batch_norm/tiled_folded.cuh"
#include "kernels/batch_norm/tiled_moments.cuh"
#include "kernels/max_pool/tiled.cuh"

namespace paraph {
namespace {

constexpr int resident_blocks = 3;

// The best values so far. They are never unpacked: masks select both halves of a bf16 word at once.
template <class T>
class Contest {
 public:
  // `signs` has the sign bit of each lane that seeks its minimum.
  __device__ Contest(const Pack<T>& signs, const Pack<T>& first) : signs_(signs) {
#pragma unroll
    for (int word = 0; word < pack_words; ++word) {
      best_[word] = first.words[word] ^ signs_.words[word];
    }
  }

  __device__ void enter(const Pack<T>& values, uint32_t tap) {
#pragma unroll
    for (int word = 0; word < pack_words; ++word) {
      const uint32_t value = values.words[word] ^ signs_.words[word];
      const uint32_t wins = greater_mask<T>(value, best_[word]);
      best_[word] = (value & wins) | (best_[word] & ~wins);
      taps_[word] = (tap * 0x10001U & wins) | (taps_[word] & ~wins);
    }
  }

  // For maxima alone.
  __device__ void drop_unless_positive() {
#pragma unroll
    for (int word = 0; word < pack_words; ++word) {
      taps_[word] |= dropped_bit * 0x10001U & ~greater_mask<T>(best_[word], 0);
    }
  }

  __device__ Pack<T> best() const {
    Pack<T> values;
#pragma unroll
    for (int word = 0; word < pack_words; ++word) {
      values.words[word] = best_[word] ^ signs_.words[word];
    }
    return values;
  }

  __device__ WinnerPack<T> winners() const {
    constexpr uint32_t even_bytes = 0x6420;
    const uint32_t low = __byte_perm(taps_[0], taps_[1], even_bytes);
    const uint32_t high = __byte_perm(taps_[2], taps_[3], even_bytes);
    if constexpr (Pack<T>::is_bf16) {
      return {{low, high}};
    } else {
      return {{__byte_perm(low, high, even_bytes)}};
    }
  }

 private:
  Pack<T> signs_;
  uint32_t best_[pack_words];
  uint32_t taps_[pack_words] = {};  // in each half
};

template <class T>
__device__ Pack<T> signs_of(const void* gamma) {
  float scales[pack_size<T>] = {};
  if (gamma) load_floats(scales, gamma, first_channel<T>());
  return Pack<T>::of([&](int lane) { return scales[lane] < 0 ? -0.0F : 0.0F; });
}

// `side` is the window's fixed_side.
template <class T, int side, bool folded>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    forward_kernel(MaxPoolForward pool, Places cells, ColumnSums<StoreMoments<T>> totals) {
  const PoolShape& shape = pool.shape;
  const PoolWindow window =
      side > 0 ? PoolWindow{side, side, FixedWindow<side>::stride_y, FixedWindow<side>::stride_x}
               : shape.window;
  const int out_height = shape.out_height();
  const int out_width = shape.out_width();
  const Pack<T> signs = signs_of<T>(pool.gamma);
  const bool with_moments = !folded && totals.finish.wanted();
  MomentSums<T> moments(pool.x);
  const FoldedNorm<T, folded> normalize(pool.norm);

  cells.for_each<T>([&](const Position& cell) {
    const Position in{cell.image, cell.y * window.stride_y, cell.x * window.stride_x, cell.channel};
    const int corner = narrow_index(in, shape.height, shape.width, shape.channels);
    const int rows_left = shape.height - in.y;
    const int columns_left = shape.width - in.x;
    // Past the edge this repeats the last pixel, for a window whose result is dropped.
    const auto load = [&](int row, int column) {
      const int pixel = min(row, rows_left - 1) * shape.width + min(column, columns_left - 1);
      return load_pack<T>(pool.x, corner + pixel * shape.channels);
    };

    Contest<T> contest(signs, load(0, 0));
    const auto take = [&](int row, int column, const Pack<T>& values) {
      const int tap = row * window.width + column;
      if (tap > 0 && row < window.height && column < window.width) contest.enter(values, tap);
      const bool in_cell = row < window.stride_y && column < window.stride_x;
      if (with_moments && in_cell && row < rows_left && column < columns_left) moments.add(values);
    };
    if constexpr (side > 0) {
      // All the loads are in flight before the first is used.
      constexpr int count = side * side;
      Pack<T> taps[count];
#pragma unroll
      for (int tap = 0; tap < count; ++tap) taps[tap] = load(tap / side, tap % side);
#pragma unroll
      for (int tap = 0; tap < count; ++tap) take(tap / side, tap % side, taps[tap]);
    } else {
      for (int row = 0; row < max(window.height, window.stride_y); ++row) {
        for (int column = 0; column < max(window.width, window.stride_x); ++column) {
          take(row, column, load(row, column));
        }
      }
    }

    if (cell.y >= out_height || cell.x >= out_width) return;
    const int index = narrow_index(cell, out_height, out_width, shape.channels);
    if (!folded && pool.follows_relu) contest.drop_unless_positive();
    Pack<T> best = contest.best();
    WinnerPack<T> winners = contest.winners();
    if constexpr (folded) best = Pack<T>::of([&](int lane) { return normalize(lane, best[lane]); });
    if (pool.dropout.counter) {
      const auto kept = pool.dropout.from<float>(index);
      best = Pack<T>::of([&](int lane) { return kept(lane, best[lane]); });
      winners.mark_dropped(kept);
    }
    store_pack(pool.y, index, best);
    if (pool.winners) *reinterpret_cast<WinnerPack<T>*>(pool.winners + index) = winners;
  });
  if constexpr (!folded) totals.add(moments.sums);
}

Places cells_of(const MaxPoolForward& pool) {
  const PoolShape& shape = pool.shape;
  if (!pool.moments.mean) return {shape.images, shape.out_height(), shape.out_width()};
  return {shape.images, ceil_div(shape.height, shape.window.stride_y),
          ceil_div(shape.width, shape.window.stride_x)};
}

ColumnGrid grid_of(const MaxPoolForward& pool, const DeviceInfo& device) {
  return column_grid(pool.dtype, {cells_of(pool).count, pool.shape.channels}, device,
                     resident_blocks);
}

template <class T, bool folded>
auto kernel_for(int side) {
  return side == 3   ? forward_kernel<T, 3, folded>
         : side == 2 ? forward_kernel<T, 2, folded>
                     : forward_kernel<T, 0, folded>;
}

template <class T>
void forward(const MaxPoolForward& pool, const Context& context) {
  const PoolShape& shape = pool.shape;
  const int side = fixed_side(shape.window);
  launch_summing(context, pool.norm.mean ? kernel_for<T, true>(side) : kernel_for<T, false>(side),
                 grid_of(pool, context.device.info()),
                 StoreMoments<T>{as<T>(pool.x), shape.in_pixels(), pool.moments}, pool,
                 cells_of(pool));
}

const Registration registration{
    summing_variant(forward<bf16>, forward<float>, grid_of, StoreMoments<float>::count)};

}  // namespace
}  // namespace paraph
