// The stem's backward pass on tensor cores (see mma.cuh). One product makes the activations again.
// Their gradients take their place in the registers, which is already the layout of a second
// product's first factor: dweight[channel][tap] += gradient[channel][pixel] * image[pixel][tap].
// The instructions between the two bound it.
#include "kernels/stem/mma.cuh"

namespace paraph::stem_mma {
namespace {

constexpr int channel_tiles = lane_channels / 2;
constexpr int tap_tiles = 2;
constexpr int lane_sums = channel_tiles * tap_tiles * 4;

// Columns of sums are [strip][group][member][channel tile][tap tile][2 channels][2 taps].
struct StoreGradients {
  static constexpr int count = 1;
  StemBackward op;

  PARAPH_HD static bool wanted() { return true; }

  __device__ void operator()(int column, const double (&total)[count]) const {
    const int thread = column / lane_sums;
    const int channel = thread / 4 * lane_channels + column / 8 % 2 * 2 + column / 2 % 2;
    const int sum = column / 4 % 2 * 8 + thread % 4 * 2 + column % 2;
    if (sum < StemBackward::sums) op.store<float>(channel, sum, total[0]);
  }
};

// A lane's channels of a gradient, in bf16.
struct Gradient {
  uint32_t pairs[lane_channels / 2] = {};

  __device__ float operator[](int channel) const {
    return Pack<bf16>{{pairs[channel / 2]}}[channel % 2];
  }
};

// What reaches one row of a lane's cells from the pool.
struct RowGradients {
  Gradient at[lane_cells][stem_cell_side];
};

class GradientSums {
 public:
  __device__ explicit GradientSums(const StemBackward& op) : filters_(op.conv) {
    const auto own = op.of_channel<float>(lane_channel() + member());
#pragma unroll
    for (int channel = 0; channel < lane_channels; ++channel) {
      gradient_of_[channel] = {from_member(own.scale, channel), from_member(own.slope, channel),
                               from_member(own.shift, channel)};
    }
    // The second product needs the image transposed. Filters that each copy one tap do that, and
    // one that is all bias adds the row of ones that sums the bias's gradient.
    const auto filter = [](int which) { return which * 8 + group(); };
    copiers_.load([&](int which, int tap) { return filter(which) == tap ? 1.0F : 0.0F; },
                  [&](int which) { return filter(which) == stem_taps ? 1.0F : 0.0F; });
  }

  // Each half of `is_whole` is set if that one of the lane's cells has a second column.
  template <class Row>
  __device__ void add(const Row& row, const RowGradients& dy, uint32_t is_whole) {
    uint32_t gradients[channel_tiles][4];
    uint32_t image[tap_tiles][stem_cell_side];
#pragma unroll
    for (int column = 0; column < stem_cell_side; ++column) {
      LaneValues values;
      filters_.convolve(row.under(column), values);
#pragma unroll
      for (int channel = 0; channel < lane_channels; ++channel) {
        gradients[channel / 2][2 * column + channel % 2] =
            pack_bf16x2(gradient_of_[channel](dy.at[0][column][channel], values[channel][0]),
                        gradient_of_[channel](dy.at[1][column][channel], values[channel][1]));
      }
      float taps[tap_tiles][lane_cells];
      copiers_.convolve(row.under(column), taps[0], taps[1]);
#pragma unroll
      for (int tile = 0; tile < tap_tiles; ++tile) {
        image[tile][column] =
            pack_bf16x2(taps[tile][0], taps[tile][1]) & (column == 0 ? ~0U : is_whole);
      }
    }
#pragma unroll
    for (int tile = 0; tile < channel_tiles * tap_tiles; ++tile) {
      const auto& taps = image[tile % tap_tiles];
      mma_m16n8k16(sums_[tile], gradients[tile / tap_tiles], taps[0], taps[1]);
    }
  }

  __device__ void add_to(const ColumnSums<StoreGradients>& totals) const {
    float columns[1][lane_sums];
#pragma unroll
    for (int sum = 0; sum < lane_sums; ++sum) columns[0][sum] = sums_[sum / 4][sum % 4];
    totals.add(columns);
  }

 private:
  Filters filters_;
  FilterTile copiers_;
  StemGradient<float> gradient_of_[lane_channels];
  float sums_[channel_tiles * tap_tiles][4] = {};
};

// A lane's channels of one window.
struct Window {
  Gradient dy;
  uint32_t winners;
};

// The windows over a lane's two cells: each cell's own and, for a max pool, the one to their left.
template <StemPool pool>
class WindowColumns {
 public:
  static constexpr int left = pool == StemPool::max ? 1 : 0;
  static constexpr int count = left + lane_cells;

  struct Row {
    Window windows[count];
  };

  uint32_t is_whole = ~0U;

  // Each group describes its own cell, and hands that to the members that hold its results. Where
  // the second cell starts an image the first has no window, so none is wrongly shared.
  __device__ WindowColumns(const StemShape& shape, const CellColumn& own)
      : pitch_(shape.out_width() * shape.channels) {
    const auto of_cell = [](int cell, auto value) {
      return __shfl_sync(whole_warp, value, (member() * lane_cells + cell) * 4);
    };
    const bool has_window = own.exists && own.x < shape.out_width();
    const auto describe = [&](int window, int cell, int x, bool exists) {
      const int first = (own.image * shape.out_height() * shape.out_width() + x) * shape.channels;
      top_[window] = of_cell(cell, exists ? first : 0) + lane_channel();
      exponents_ |= of_cell(cell, exists ? exponent : exponent + 1) << 8 * window;
    };
    if (left > 0) describe(0, 0, own.x - 1, own.x > 0);
#pragma unroll
    for (int cell = 0; cell < lane_cells; ++cell) describe(left + cell, cell, own.x, has_window);
    const uint32_t mask = has_window ? 0xffff : 0;
    if (pool == StemPool::max) is_whole = of_cell(0, mask) | of_cell(1, mask) << 16;
  }

  __device__ Row row(const StemBackward& op, int y) const {
    Row row;
#pragma unroll
    for (int window = 0; window < count; ++window) {
      const int index = top_[window] + y * pitch_;
      const uint2 dy = *reinterpret_cast<const uint2*>(as<bf16>(op.dy) + index);
      row.windows[window] = {
          {{dy.x, dy.y}},
          pool == StemPool::max ? *reinterpret_cast<const uint32_t*>(op.winners + index) : 0};
    }
    return row;
  }

  // Adds what the windows give to the activations in this row of theirs.
  __device__ void spread(const Row& row, int window_row, RowGradients& dy) const {
#pragma unroll
    for (int cell = 0; cell < lane_cells; ++cell) {
      if constexpr (pool == StemPool::max) {
        const int tap = window_row * window_side(pool);
        add_if_won(row, left + cell, tap, dy.at[cell][0]);
        add_if_won(row, left + cell, tap + 1, dy.at[cell][1]);
        add_if_won(row, cell, tap + 2, dy.at[cell][0]);
      } else {
        dy.at[cell][0] = dy.at[cell][1] = row.windows[cell].dy;
      }
    }
  }

 private:
  // Under an exponent a winner's byte is a bf16, so two channels are compared at once. A window
  // that does not exist has another exponent, and matches no tap.
  static constexpr uint32_t exponent = 0x43;

  __device__ void add_if_won(const Row& row, int window, int tap, Gradient& sum) const {
    const Window& from = row.windows[window];
#pragma unroll
    for (int pair = 0; pair < lane_channels / 2; ++pair) {
      const uint32_t winners =
          __byte_perm(from.winners, exponents_, 0x4140 + pair * 0x202 + window * 0x1010);
      sum.pairs[pair] = add_where_equal(sum.pairs[pair], from.dy.pairs[pair], winners,
                                        (exponent << 8 | tap) * 0x10001);
    }
  }

  uint32_t exponents_ = 0;  // a byte a window
  int top_[count];
  int pitch_;
};

template <StemPool pool>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    backward_kernel(StemBackward op, Walk walk, ColumnSums<StoreGradients> totals) {
  constexpr bool overlaps = pool == StemPool::max;
  using Windows = WindowColumns<pool>;
  struct Loaded {
    ImageRow<pool, stem_cell_side> image[stem_cell_side];
    typename Windows::Row windows;
  };
  GradientSums sums(op);
  walk.for_each_run([&](int first_column, int first_row, int end_row) {
    const CellColumn cell = walk.column(first_column + group());
    const ImageColumn<pool, stem_cell_side> image(op.conv.x, op.shape, cell);
    const Windows windows(op.shape, cell);
    // The last row of the windows above is the first of these.
    RowGradients top;
    if (overlaps && first_row > 0) windows.spread(windows.row(op, first_row - 1), 2, top);

    const auto load = [&](int y) {
      return Loaded{{image.row(2 * y), image.row(2 * y + 1)}, windows.row(op, y)};
    };
    for_each_row<overlaps ? 2 : 3>(first_row, end_row, load, [&](int /*y*/, const Loaded& loaded) {
      windows.spread(loaded.windows, 0, top);
      sums.add(loaded.image[0], top, windows.is_whole);
      RowGradients middle;
      windows.spread(loaded.windows, 1, middle);
      sums.add(loaded.image[1], middle, windows.is_whole);
      top = {};
      if (overlaps) windows.spread(loaded.windows, 2, top);
    });
    if (overlaps && end_row == op.shape.out_height()) {
      sums.add(image.row(2 * end_row), top, windows.is_whole);
    }
  });
  sums.add_to(totals);
}

ColumnGrid backward_grid(const StemBackward& op, const DeviceInfo& device) {
  return {Walk(op.shape, device).grid(), dim3(warp_lanes, column_warps), warp_lanes * lane_sums};
}

void backward(const StemBackward& op, const Context& context) {
  launch_summing(context,
                 op.shape.pool == StemPool::max ? backward_kernel<StemPool::max>
                                                : backward_kernel<StemPool::average>,
                 backward_grid(op, context.device.info()), StoreGradients{op}, op,
                 Walk(op.shape, context.device.info()));
}

const Registration registration{variant(backward, backward_grid, StoreGradients::count)};

}  // namespace
}  // namespace paraph::stem_mma
