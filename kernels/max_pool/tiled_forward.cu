// Max pooling with one thread for a pack of channels at each output pixel. Windows overlap, but the
// caches serve the repeats, so x leaves memory once and memory bounds it.
//
// For the statistics each output also sums the cell of x that starts where its window does and is
// one stride large. Cells of the last row and column reach to the edge.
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

template <class T, bool common>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    forward_kernel(MaxPoolForward pool, Places outputs, ColumnSums<StoreMoments<T>> totals) {
  const PoolShape& shape = pool.shape;
  const PoolWindow window =
      common ? PoolWindow{common_side, common_side, common_stride, common_stride} : shape.window;
  const Pack<T> signs = signs_of<T>(pool.gamma);
  const bool with_moments = totals.finish.wanted();
  MomentSums<T> moments(pool.x);

  outputs.for_each<T>([&](int flat, const Position& out) {
    const Position in{out.image, out.y * window.stride_y, out.x * window.stride_x, out.channel};
    const int corner = narrow_index(in, shape.height, shape.width, shape.channels);
    const auto load = [&](int row, int column) {
      return load_pack<T>(pool.x, corner + (row * shape.width + column) * shape.channels);
    };

    Contest<T> contest(signs, load(0, 0));
    if constexpr (common) {
      Pack<T> taps[common_side * common_side];
#pragma unroll
      for (int tap = 0; tap < common_side * common_side; ++tap) {
        taps[tap] = load(tap / common_side, tap % common_side);
      }
#pragma unroll
      for (int tap = 0; tap < common_side * common_side; ++tap) {
        if (tap > 0) contest.enter(taps[tap], tap);
        const bool in_cell = tap / common_side < common_stride && tap % common_side < common_stride;
        if (in_cell && with_moments) moments.add(taps[tap]);
      }
    } else {
      for (int row = 0; row < window.height; ++row) {
        for (int column = row == 0 ? 1 : 0; column < window.width; ++column) {
          contest.enter(load(row, column), row * window.width + column);
        }
      }
    }

    if (with_moments) {
      constexpr int summed = common ? common_stride : 0;
      const bool last_row = out.y == outputs.height.value() - 1;
      const bool last_column = out.x == outputs.width.value() - 1;
      const int rows = last_row ? shape.height - in.y : window.stride_y;
      const int columns = last_column ? shape.width - in.x : window.stride_x;
      if (rows > summed || columns > summed) {
#pragma unroll 1
        for (int row = 0; row < rows; ++row) {
#pragma unroll 1
          for (int column = row < summed ? summed : 0; column < columns; ++column) {
            moments.add(load(row, column));
          }
        }
      }
    }

    const int index = flat * shape.channels + out.channel;
    store_pack(pool.y, index, contest.best());
    if (pool.winners) *reinterpret_cast<WinnerPack<T>*>(pool.winners + index) = contest.winners();
  });
  totals.add(moments.sums);
}

ColumnGrid grid_of(const MaxPoolForward& pool, const DeviceInfo& device) {
  return column_grid(pool.dtype, {pool.shape.out_pixels(), pool.shape.channels}, device,
                     resident_blocks);
}

template <class T>
void forward(const MaxPoolForward& pool, const Context& context) {
  const PoolShape& shape = pool.shape;
  launch_summing(context,
                 is_common(shape.window) ? forward_kernel<T, true> : forward_kernel<T, false>,
                 grid_of(pool, context.device.info()),
                 StoreMoments<T>{as<T>(pool.x), shape.in_pixels(), pool.moments}, pool,
                 Places(shape.images, shape.out_height(), shape.out_width()));
}

const Registration registration{
    summing_variant(forward<bf16>, forward<float>, grid_of, StoreMoments<float>::count)};

}  // namespace
}  // namespace paraph
