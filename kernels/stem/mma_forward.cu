// The stem's forward pass on tensor cores (see mma.cuh). A lane holds whole windows, so it pools
// without any exchange. The products are nearly free, and the few instructions that each activation
// then takes, for the ReLU, the statistics and the pool, bound it.
#include "kernels/stem/mma.cuh"
#include "kernels/stem/store_moments.cuh"

namespace paraph::stem_mma {
namespace {

using Totals = ColumnSums<StoreStemMoments<bf16>>;

// Makes activations, and sums their moments on the way.
class Activations {
 public:
  __device__ explicit Activations(const StemForward& op) : filters_(op.conv) {
    const float pivot = op.pivot<bf16>(lane_channel() + member());
#pragma unroll
    for (int channel = 0; channel < lane_channels; ++channel) {
      pivots_[channel] = from_member(pivot, channel);
    }
  }

  __device__ void make(uint2 image, const bool (&is_counted)[lane_cells], LaneValues& values) {
    filters_.convolve(image, values);
#pragma unroll
    for (int cell = 0; cell < lane_cells; ++cell) {
#pragma unroll
      for (int channel = 0; channel < lane_channels; ++channel) {
        values[channel][cell] = rectify(values[channel][cell]);
        const float offset = values[channel][cell] - pivots_[channel];
        if (is_counted[cell]) {
          sums_[0][channel] += offset;
          sums_[1][channel] += offset * offset;
        }
      }
    }
  }

  // ColumnSums expects threadIdx.x to pick the channels, as the group does here.
  __device__ void add_to(const Totals& totals) {
    const int source = threadIdx.x * 4 + threadIdx.y % 4;
#pragma unroll
    for (int index = 0; index < 2 * lane_channels; ++index) {
      float& sum = sums_[index / lane_channels][index % lane_channels];
      sum = __shfl_sync(whole_warp, sum, source);
    }
    totals.add(sums_);
  }

 private:
  Filters filters_;
  float pivots_[lane_channels];
  float sums_[2][lane_channels] = {};
};

// Inference's batch norm. A kernel that is `folded` takes no statistics, which frees the registers.
template <bool folded>
class LaneNorm {
 public:
  __device__ explicit LaneNorm(const Normalization& norm) {
#pragma unroll
    for (int channel = 0; channel < lane_channels; ++channel) {
      if constexpr (folded) normalize_[channel] = norm.of_channel<float>(lane_channel() + channel);
    }
  }

  __device__ float operator()(int channel, float x) const {
    return folded ? normalize_[channel](x) : x;
  }

 private:
  ChannelNormalizer<float> normalize_[lane_channels];
};

// A lane's two columns of windows.
struct Windows {
  bool has_cell[lane_cells];
  bool exists[lane_cells];
  int top[lane_cells];
  int pitch;

  __device__ Windows(const StemShape& shape, const Walk& walk, int first_column)
      : pitch(shape.out_width() * shape.channels) {
#pragma unroll
    for (int cell = 0; cell < lane_cells; ++cell) {
      const CellColumn column = walk.column(first_column + member() * lane_cells + cell);
      has_cell[cell] = column.exists;
      exists[cell] = column.exists && column.x < shape.out_width();
      top[cell] =
          column.image * shape.out_height() * pitch + column.x * shape.channels + lane_channel();
    }
  }

  template <bool folded>
  __device__ void store(void* y, int row, const LaneValues& values,
                        const LaneNorm<folded>& normalize) const {
#pragma unroll
    for (int cell = 0; cell < lane_cells; ++cell) {
      if (!exists[cell]) continue;
      const auto value = [&](int channel) { return normalize(channel, values[channel][cell]); };
      *reinterpret_cast<uint2*>(as<bf16>(y) + (top[cell] + row * pitch)) =
          make_uint2(pack_bf16x2(value(0), value(1)), pack_bf16x2(value(2), value(3)));
    }
  }
};

template <StemPool pool>
struct RowPair {
  ImageRow<pool> rows[stem_cell_side];
};

template <bool folded>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    average_kernel(StemForward op, Walk walk, Totals totals) {
  constexpr StemPool pool = StemPool::average;
  Activations activations(op);
  const LaneNorm<folded> normalize(op.norm);
  walk.for_each_run([&](int first_column, int first_row, int end_row) {
    const ImageColumn<pool> image(op.conv.x, op.shape, walk.column(first_column + group()));
    const Windows windows(op.shape, walk, first_column);
    const auto load = [&](int y) {
      return RowPair<pool>{{image.row(2 * y), image.row(2 * y + 1)}};
    };
    for_each_row<3>(first_row, end_row, load, [&](int y, const RowPair<pool>& loaded) {
      LaneValues averages = {};
#pragma unroll
      for (int pixel = 0; pixel < stem_cell_pixels; ++pixel) {
        LaneValues values;
        activations.make(loaded.rows[pixel / 2].under(pixel % 2), windows.exists, values);
#pragma unroll
        for (int index = 0; index < lane_channels * lane_cells; ++index) {
          averages[index / 2][index % 2] += values[index / 2][index % 2] / stem_cell_pixels;
        }
      }
      windows.store(op.y, y, averages, normalize);
    });
  });
  if constexpr (!folded) activations.add_to(totals);
}

// An activation and its tap in one integer, so that a plain maximum finds both. Floats that are not
// negative order as their bits do. The lowest four give way to 15 - tap, so the first of equals
// wins, and the others are inverted in a channel that takes its minimum.
class Keys {
 public:
  __device__ explicit Keys(const void* gamma) {
#pragma unroll
    for (int channel = 0; channel < lane_channels; ++channel) {
      flips_[channel] = as<float>(gamma)[lane_channel() + channel] < 0 ? value_bits : 0;
    }
  }

  __device__ int of(float activation, int channel, int tap) const {
    return (__float_as_int(activation) & value_bits) ^ (flips_[channel] | (tap_bits - tap));
  }
  __device__ static int further_on(int key, int taps) { return key - taps; }
  __device__ float activation(int key, int channel) const {
    return __int_as_float((key ^ flips_[channel]) & value_bits);
  }
  // A byte for each of a lane's channels.
  __device__ static uint32_t taps(const int (&keys)[lane_channels]) {
    const uint32_t bytes = __byte_perm(__byte_perm(keys[0], keys[1], 0x40),
                                       __byte_perm(keys[2], keys[3], 0x40), 0x5410);
    return ~bytes & tap_bits * 0x01010101U;
  }

 private:
  static constexpr int tap_bits = 15;
  static constexpr int value_bits = 0x7fffffff - tap_bits;

  int flips_[lane_channels];
};

// A window's last row is the first of the one below, so its best key is carried down. Its last
// column is made twice, which costs less than fetching it from another lane.
template <bool folded>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    max_kernel(StemForward op, Walk walk, Totals totals) {
  constexpr StemPool pool = StemPool::max;
  constexpr int side = window_side(pool);
  constexpr int tap_step = folded ? 0 : 1;  // inference needs no winners, and would spill with them
  using Best = int[lane_cells][lane_channels];
  Activations activations(op);
  const Keys keys(op.gamma);
  const LaneNorm<folded> normalize(op.norm);
  walk.for_each_run([&](int first_column, int first_row, int end_row) {
    const ImageColumn<pool> image(op.conv.x, op.shape, walk.column(first_column + group()));
    const Windows windows(op.shape, walk, first_column);
    const auto find_best = [&](const ImageRow<pool>& row, bool is_new, Best& best) {
#pragma unroll
      for (int column = 0; column < side; ++column) {
        const auto& has_column = column == 0 ? windows.has_cell : windows.exists;
        const bool is_own = is_new && column < stem_cell_side;
        LaneValues values;
        activations.make(row.under(column), {is_own && has_column[0], is_own && has_column[1]},
                         values);
#pragma unroll
        for (int index = 0; index < lane_channels * lane_cells; ++index) {
          const int key = keys.of(values[index / 2][index % 2], index / 2, column * tap_step);
          int& so_far = best[index % 2][index / 2];
          so_far = column == 0 ? key : max(so_far, key);
        }
      }
    };

    Best top;
    find_best(image.row(2 * first_row), first_row == 0, top);
    const auto load = [&](int y) {
      return RowPair<pool>{{image.row(2 * y + 1), image.row(2 * y + 2)}};
    };
    for_each_row<2>(first_row, end_row, load, [&](int y, const RowPair<pool>& loaded) {
      Best best;
      Best bottom;
      find_best(loaded.rows[0], true, best);
      find_best(loaded.rows[1], true, bottom);
      LaneValues pooled;
#pragma unroll
      for (int cell = 0; cell < lane_cells; ++cell) {
#pragma unroll
        for (int channel = 0; channel < lane_channels; ++channel) {
          int& key = best[cell][channel];
          key = max(Keys::further_on(key, side * tap_step), top[cell][channel]);
          key = max(Keys::further_on(bottom[cell][channel], 2 * side * tap_step), key);
          top[cell][channel] = bottom[cell][channel];
          pooled[channel][cell] = keys.activation(key, channel);
        }
        if (!folded && op.winners && windows.exists[cell]) {
          *reinterpret_cast<uint32_t*>(op.winners + (windows.top[cell] + y * windows.pitch)) =
              Keys::taps(best[cell]);
        }
      }
      windows.store(op.y, y, pooled, normalize);
    });
  });
  if constexpr (!folded) activations.add_to(totals);
}

ColumnGrid forward_grid(const StemForward& op, const DeviceInfo& device) {
  constexpr int across = block_channels / lane_channels;
  return {Walk(op.shape, device).grid(), dim3(across, column_threads / across), block_channels};
}

template <bool folded>
auto kernel_for(StemPool pool) {
  return pool == StemPool::max ? max_kernel<folded> : average_kernel<folded>;
}

void forward(const StemForward& op, const Context& context) {
  launch_summing(context,
                 op.norm.mean ? kernel_for<true>(op.shape.pool) : kernel_for<false>(op.shape.pool),
                 forward_grid(op, context.device.info()), StoreStemMoments<bf16>{op}, op,
                 Walk(op.shape, context.device.info()));
}

const Registration registration{variant(forward, forward_grid, StoreStemMoments<bf16>::count)};

}  // namespace
}  // namespace paraph::stem_mma
