// What the two directions of the stem on tensor cores share.
//
// A warp takes eight columns of cells side by side and walks down them. One product makes the same
// pixel of all eight cells: filters[channel][tap] * image[tap][cell]. The 16 taps are a square of
// 4x4, so that a lane's share of the image is two aligned pairs of one row, which it loads itself.
// The fourth column has zero weights, and the fourth row holds ones, whose weights add up to the
// bias. There is no shared memory and no barrier until the sums are added.
#pragma once

#include "kernels/device/column_sums.cuh"
#include "kernels/device/divisor.h"
#include "kernels/stem/stem.h"

namespace paraph::stem_mma {

constexpr int resident_blocks = 2;
constexpr int warp_cells = 8;
constexpr int block_channels = 32;
// What a lane holds of a product. Channels are numbered so that its four are neighbours in memory.
constexpr int lane_channels = 4;
constexpr int lane_cells = 2;
using LaneValues = float[lane_channels][lane_cells];

// A warp is 8 groups of 4 members. In a result the group picks the channels and the member the
// cells; in the image, the group picks the cell and the member a row of taps.
__device__ inline int group() { return thread_in_block() % warp_lanes / 4; }
__device__ inline int member() { return threadIdx.x % 4; }
__device__ inline int lane_channel() {
  return blockIdx.y * block_channels + group() * lane_channels;
}

// Each member works out a constant for one of the group's channels, and this fetches it.
__device__ inline float from_member(float own, int channel) {
  return __shfl_sync(whole_warp, own, group() * 4 + channel);
}

struct CellColumn {
  int image;
  int x;
  bool exists;  // past the end the last column repeats, so that its loads are valid
};

// Shares the rows of every eight columns evenly among the warps.
class Walk {
 public:
  Walk(const StemShape& shape, const DeviceInfo& device)
      : across_(ceil_div(shape.conv_width(), stem_cell_side)),
        rows_(shape.out_height()),
        columns_(shape.images * across_.value()),
        steps_(ceil_div(columns_, warp_cells) * rows_.value()),
        grid_(
            resident_grid(dim3(ceil_div(steps_, 2 * column_warps), shape.channels / block_channels),
                          device, resident_blocks)),
        share_(ceil_div<int>(steps_, grid_.x * column_warps)) {}

  dim3 grid() const { return grid_; }

  __device__ CellColumn column(int index) const {
    const auto place = across_.divide(min(index, columns_ - 1));
    return {place.quotient, place.remainder, index < columns_};
  }

  // Calls `visit(first_column, first_row, end_row)` for each of this warp's runs.
  template <class Visit>
  __device__ void for_each_run(Visit visit) const {
    // The shuffle shows the compiler that a warp's lanes agree, so its counters take no registers.
    const int warp = __shfl_sync(whole_warp, thread_in_block() / warp_lanes, 0);
    int step = (blockIdx.x * column_warps + warp) * share_;
    for (int left = min(share_, steps_ - step); left > 0;) {
      const auto place = rows_.divide(step);
      const int rows = min(rows_.value() - place.remainder, left);
      step += rows;
      left -= rows;
      visit(place.quotient * warp_cells, place.remainder, place.remainder + rows);
    }
  }

 private:
  Divisor across_;
  Divisor rows_;
  int columns_;
  int steps_;
  dim3 grid_;
  int share_;
};

// Calls `use(row, load(row))` for each row, with the loads `depth` rows ahead.
template <int depth, class Load, class Use>
__device__ void for_each_row(int first, int end, Load load, Use use) {
  decltype(load(0)) loaded[depth];
#pragma unroll
  for (int slot = 0; slot < depth; ++slot) loaded[slot] = load(min(first + slot, end - 1));
#pragma unroll 1
  for (int row = first; row < end; row += depth) {
#pragma unroll
    for (int slot = 0; slot < depth; ++slot) {
      if (row + slot >= end) break;
      use(row + slot, loaded[slot]);
      loaded[slot] = load(min(row + slot + depth, end - 1));
    }
  }
}

// A lane's pixels under one row of a cell's activations, in pairs.
template <StemPool pool, int columns = window_side(pool)>
struct ImageRow {
  static constexpr int count = pool == StemPool::max ? columns + 1 : 2;
  uint32_t pairs[count];

  __device__ uint2 under(int column) const {
    if (pool == StemPool::max) return {pairs[column], pairs[column + 1]};
    if (column == 0) return {pairs[0], pairs[1]};
    return {__byte_perm(pairs[0], pairs[1], 0x5432), pairs[1] >> 16};
  }
};

// What is loaded in place of the image: by the last member, and for a cell that does not exist.
__device__ const uint32_t pairs_of_ones[4] = {0x3f803f80, 0x3f803f80, 0x3f803f80, 0x3f803f80};
__device__ const uint32_t pairs_of_zeros[4] = {};

// Every load is made, if need be from the wrong place, since flags would use up the predicates.
template <StemPool pool, int columns = window_side(pool)>
class ImageColumn {
 public:
  __device__ ImageColumn(const void* x, const StemShape& shape, const CellColumn& cell) {
    const int pitch = shape.width / 2;
    const int first = (cell.image * shape.height + member()) * pitch + cell.x * conv_stride(pool);
    const bool is_image = cell.exists && member() < stem_side;
    near_ = is_image ? as<uint32_t>(x) + first : cell.exists ? pairs_of_ones : pairs_of_zeros;
    pitch_ = is_image ? pitch * conv_stride(pool) : 0;
    // A cell past the last window has one column of activations, and the image ends there.
    far_ = cell.x < shape.out_width() ? near_ + 2 : near_;
  }

  __device__ ImageRow<pool, columns> row(int conv_y) const {
    ImageRow<pool, columns> row;
#pragma unroll
    for (int pair = 0; pair < row.count; ++pair) {
      row.pairs[pair] = __ldg((pair < 2 ? near_ : far_) + conv_y * pitch_ + pair % 2);
    }
    return row;
  }

 private:
  const uint32_t* near_;
  const uint32_t* far_;
  int pitch_;
};

// Sixteen filters, of which a lane holds two.
class FilterTile {
 public:
  // `weight_of(which, tap)` and `bias_of(which)` describe the lane's two.
  template <class WeightOf, class BiasOf>
  __device__ void load(WeightOf weight_of, BiasOf bias_of) {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      float row[stem_side];
      // Three bf16 hold a float exactly, if each is what those before it have left.
      float bias_left = bias_of(which);
#pragma unroll
      for (int column = 0; column < stem_side; ++column) {
        row[column] = member() < stem_side ? weight_of(which, member() * stem_side + column)
                                           : float{bf16(bias_left)};
        bias_left -= row[column];
      }
      weights_[which] = pack_bf16x2(row[0], row[1]);
      weights_[2 + which] = pack_bf16x2(row[2], 0);
    }
  }

  __device__ void convolve(uint2 image, float (&first)[lane_cells],
                           float (&second)[lane_cells]) const {
    float sums[4] = {};
    mma_m16n8k16(sums, weights_, image.x, image.y);
#pragma unroll
    for (int cell = 0; cell < lane_cells; ++cell) {
      first[cell] = sums[cell];
      second[cell] = sums[lane_cells + cell];
    }
  }

 private:
  uint32_t weights_[4];
};

class Filters {
 public:
  __device__ explicit Filters(const StemConv& conv) {
#pragma unroll
    for (int tile = 0; tile < lane_channels / 2; ++tile) {
      const int first = lane_channel() + 2 * tile;
      tiles_[tile].load(
          [&](int which, int tap) -> float {
            return as<bf16>(conv.weight)[(first + which) * stem_taps + tap];
          },
          [&](int which) { return as<float>(conv.bias)[first + which]; });
    }
  }

  __device__ void convolve(uint2 image, LaneValues& sums) const {
    tiles_[0].convolve(image, sums[0], sums[1]);
    tiles_[1].convolve(image, sums[2], sums[3]);
  }

 private:
  FilterTile tiles_[lane_channels / 2];
};

template <class Kernel>
Variant<Kernel> variant(KernelFunction<Kernel> run,
                        ColumnGrid (*grid)(const Kernel&, const DeviceInfo&), int sums) {
  return {.name = "mma",
          .rung = Rung::mma,
          .supports =
              [](const Kernel& op, const DeviceInfo& /*device*/) {
                return op.dtype == DType::bf16 && op.shape.channels % block_channels == 0;
              },
          .workspace_bytes =
              [=](const Kernel& op, const DeviceInfo& device) {
                return column_sums_bytes(grid(op, device), sums);
              },
          .run = run};
}

}  // namespace paraph::stem_mma
