// The three passes of a convolution as one matrix product, for the `tiled` and `mma` rungs:
//
//   pass              rows              columns    summed over
//   forward           output pixels     filters    taps x channels
//   data gradient     input pixels      channels   taps x filters
//   weight gradient   taps x channels   filters    output pixels
//
// A rung supplies one kernel that multiplies a Product, and gets all three.
#pragma once

#include <algorithm>

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/conv/matrices.cuh"
#include "kernels/conv/named_tiles.h"
#include "kernels/conv/partial_sums.cuh"
#include "kernels/conv/relu_mask.cuh"
#include "kernels/device/launch.cuh"

namespace paraph {

// Which of a factor's own axes is summed over. Its columns are the ones adjacent in memory.
enum class Summed { columns, rows };

template <class T, class Matrix, Summed axis>
struct Factor {
  using Value = T;
  static constexpr bool sums_rows = axis == Summed::rows;
  const T* data;
  Matrix matrix;
};

// A result that is an activation or its gradient.
template <class T, class Matrix>
struct Image {
  T* data;
  Matrix matrix;
  const float* bias = nullptr;
  bool relu = false;

  __device__ float bias_of(int column) const { return bias != nullptr ? bias[column] : 0.0F; }
  __device__ float activate(float value) const { return relu ? rectify(value) : value; }
  __device__ T* row(int index) const { return data + matrix.row(index).offset; }
};

// One phase of a data gradient. Each tile of rows is a part of any mask's sums.
template <class T>
struct ImageGradient : Image<T, WindowMatrix> {
  ReluMask mask;
  int first_part;

  __device__ const T* activations(int index) const {
    return as<T>(mask.x) + this->matrix.row(index).offset;
  }
};

template <class LeftFactor, class RightFactor, class Result>
struct Product {
  using Left = LeftFactor;
  using Right = RightFactor;
  using Value = typename Left::Value;
  static constexpr bool is_split = std::is_same_v<Result, PartialSums>;
  static constexpr bool may_be_masked = std::is_same_v<Result, ImageGradient<Value>>;

  int rows;
  int columns;
  int depth;
  Left left;
  Right right;
  Result result;
};

// The part of a Product that one block computes. Blocks that share rows are neighbours, so the
// second finds the windows in L2.
template <class Tile>
struct BlockShare {
  int first_row;
  int first_column;
  int first_step;
  int steps;

  template <class P>
  __device__ explicit BlockShare(const P& product) {
    const int tiles_across = ceil_div(product.columns, Tile::columns);
    first_row = blockIdx.x / tiles_across * Tile::rows;
    first_column = blockIdx.x % tiles_across * Tile::columns;
    const Share share = share_of(ceil_div(product.depth, Tile::depth), blockIdx.y, gridDim.y);
    first_step = share.first;
    steps = share.count;
  }
};

// Ends a masked tile, once the block no longer needs shared memory. Each run of threads that
// spans the tile's width has summed rows of its own, and `column_of(own)` places a thread's sums.
template <class Tile, class P, int count, class ColumnOf>
__device__ void store_bias_sums(const P& product, const BlockShare<Tile>& share,
                                const float (&sums)[count], ColumnOf column_of) {
  constexpr int threads_across = Tile::columns / count;
  auto* by_run = shared_memory<float[Tile::columns]>();
  __syncthreads();
#pragma unroll
  for (int own = 0; own < count; ++own)
    by_run[threadIdx.x / threads_across][column_of(own)] = sums[own];
  __syncthreads();
  const int column = share.first_column + threadIdx.x;
  if (threadIdx.x >= Tile::columns || column >= product.columns) return;
  float total = 0;
#pragma unroll
  for (int run = 0; run < Tile::threads / threads_across; ++run) total += by_run[run][threadIdx.x];
  const auto& image = product.result;
  image.mask.sum_of(column, image.first_part + share.first_row / Tile::rows) = total;
}

// Deals out a factor's tile among a block's threads, `width` adjacent values at a time. The tile
// spans `extent` along the axis that is kept and Tile::depth along the one that is summed, and
// keeps the factor's own orientation.
template <class F, class Tile, int extent, int width>
class TileReader {
 public:
  static constexpr int rows = F::sums_rows ? Tile::depth : extent;
  static constexpr int columns = F::sums_rows ? extent : Tile::depth;
  static constexpr int threads_across = columns / width;
  static constexpr int rows_a_pass = Tile::threads / threads_across;
  static constexpr int passes = rows / rows_a_pass;
  static_assert(passes * Tile::threads * width == rows * columns);

  __device__ TileReader(const F& factor, int first) : factor_(factor) {
    if constexpr (F::sums_rows) {
      kept_[0] = factor.matrix.column(first + column());
    } else {
#pragma unroll
      for (int pass = 0; pass < passes; ++pass) kept_[pass] = factor.matrix.row(first + row(pass));
    }
  }

  __device__ static int row(int pass) { return threadIdx.x / threads_across + pass * rows_a_pass; }
  __device__ static int column() { return threadIdx.x % threads_across * width; }

  // Calls `read(pass, address, exists)` for this thread's part of a step's tile.
  template <class Read>
  __device__ void for_each(int step, Read read) const {
    const auto& matrix = factor_.matrix;
    const int depth = step * Tile::depth;
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      const Place place = F::sums_rows ? kept_[0] + matrix.row(depth + row(pass))
                                       : kept_[pass] + matrix.column(depth + column());
      const bool exists = matrix.holds(place);
      read(pass, factor_.data + (exists ? place.offset : 0), exists);
    }
  }

 private:
  const F& factor_;
  Place kept_[F::sums_rows ? 1 : passes];
};

// The three passes on a rung. Its `with_tile(shape, columns, device, use)` calls `use` with the
// Tile that suits a product, and its `multiply<Tile>(product, grid, context)` launches the kernel.
template <class Kernels, class T>
struct ImplicitGemm {
  template <class Matrix>
  using SumColumns = Factor<T, Matrix, Summed::columns>;
  template <class Matrix>
  using SumRows = Factor<T, Matrix, Summed::rows>;

  static void forward(const ConvForward& conv, const Context& context) {
    const WindowMatrix windows = input_windows(conv.shape);
    const int filters = conv.shape.filters;
    multiply(
        Product<SumColumns<WindowMatrix>, SumColumns<DenseMatrix>, Image<T, DenseMatrix>>{
            .rows = windows.rows(),
            .columns = filters,
            .depth = windows.columns(),
            .left = {as<T>(conv.x), windows},
            .right = {as<T>(conv.weight), {filters, windows.columns()}},
            .result = {as<T>(conv.y), {windows.rows(), filters}, as<float>(conv.bias), conv.relu}},
        conv.shape, context);
  }

  static void backward_data(const ConvBackwardData& conv, const Context& context) {
    const ConvShape& shape = conv.shape;
    const DeviceInfo& device = context.device.info();
    const ReluMask mask{conv.x, as<float>(context.workspace), mask_parts(shape, device)};
    for_each_phase(shape, device, [&](const Phase& phase, int first_part) {
      multiply(
          Product<SumColumns<WindowMatrix>, SumRows<MirroredWeights>, ImageGradient<T>>{
              .rows = phase.dy.rows(),
              .columns = shape.channels,
              .depth = phase.weights.rows,
              .left = {as<T>(conv.dy), phase.dy},
              .right = {as<T>(conv.weight), phase.weights},
              .result = {{as<T>(conv.dx), phase.dx}, mask, first_part}},
          shape, context);
    });
    mask.add_up(conv, context);
  }

  static size_t data_workspace_bytes(const ConvBackwardData& conv, const DeviceInfo& device) {
    return ReluMask::workspace_bytes(conv, mask_parts(conv.shape, device));
  }

  static void backward_weights(const ConvBackwardWeights& conv, const Context& context) {
    const WindowMatrix windows = input_windows(conv.shape);
    const int filters = conv.shape.filters;
    const PartialSums partial(conv.shape, splits(conv.shape, context.device.info()),
                              context.workspace);
    multiply(
        Product<SumRows<WindowMatrix>, SumRows<DenseMatrix>, PartialSums>{
            .rows = windows.columns(),
            .columns = filters,
            .depth = windows.rows(),
            .left = {as<T>(conv.x), windows},
            .right = {as<T>(conv.dy), {windows.rows(), filters}},
            .result = partial},
        conv.shape, context);
    add_up(partial, as<float>(conv.dweight), context);
  }

  static size_t weights_workspace_bytes(const ConvBackwardWeights& conv, const DeviceInfo& device) {
    return PartialSums(conv.shape, splits(conv.shape, device), nullptr).bytes();
  }

 private:
  // Calls `visit(phase, tiles of rows before it)`, and gives the number of them in all phases.
  template <class Visit>
  static int for_each_phase(const ConvShape& shape, const DeviceInfo& device, Visit visit) {
    int tile_rows = 0;
    Kernels::with_tile(shape, shape.channels, device,
                       [&]<class Tile>() { tile_rows = Tile::rows; });
    int tiles = 0;
    for (int y = 0; y < std::min(shape.window.stride_y, shape.height); ++y) {
      for (int x = 0; x < std::min(shape.window.stride_x, shape.width); ++x) {
        const Phase phase = phase_of(shape, y, x);
        visit(phase, tiles);
        tiles += ceil_div(phase.dy.rows(), tile_rows);
      }
    }
    return tiles;
  }

  static int mask_parts(const ConvShape& shape, const DeviceInfo& device) {
    return for_each_phase(shape, device, [](const Phase& /*phase*/, int /*first_part*/) {});
  }

  template <class P>
  static void multiply(const P& product, const ConvShape& shape, const Context& context) {
    Kernels::with_tile(shape, product.columns, context.device.info(), [&]<class Tile>() {
      dim3 grid(tiles_in<Tile>(product.rows, product.columns));
      if constexpr (P::is_split) grid.y = product.result.splits;
      Kernels::template multiply<Tile>(product, grid, context);
    });
  }

  template <class Tile>
  static int tiles_in(int rows, int columns) {
    return ceil_div(rows, Tile::rows) * ceil_div(columns, Tile::columns);
  }

  // As many as fill the device once, unless that leaves each too few pixels to pay for its sums.
  static int splits(const ConvShape& shape, const DeviceInfo& device) {
    constexpr int fewest_pixels = 128;
    int filling = 0;
    Kernels::with_tile(shape, shape.filters, device, [&]<class Tile>() {
      const int fitting = static_cast<int>(device.shared_bytes_per_block / Tile::shared_bytes);
      filling = device.multiprocessors * std::min(fitting, Tile::resident_blocks) /
                tiles_in<Tile>(shape.taps() * shape.channels, shape.filters);
    });
    return std::max(1, std::min(filling, static_cast<int>(shape.out_pixels() / fewest_pixels)));
  }
};

// A rung's kernels with one tile for every shape.
template <class Kernels, class Tile>
struct FixedTile : Kernels {
  template <class Use>
  static void with_tile(const ConvShape& /*shape*/, int /*columns*/, const DeviceInfo& /*device*/,
                        Use use) {
    use.template operator()<Tile>();
  }

  // Of a variant that was made from these kernels.
  template <class Kernel>
  static Variant<Kernel> named(Variant<Kernel> variant, const std::string& suffix) {
    variant.supports = [](const Kernel& conv, const DeviceInfo& device) {
      const ConvShape& shape = conv.shape;
      const int columns = std::is_same_v<Kernel, ConvBackwardData> ? shape.channels : shape.filters;
      return Kernels::can_choose_tile(shape, conv.dtype) &&
             is_worth_trying(Tile::columns, columns) &&
             Tile::shared_bytes <= device.shared_bytes_per_block;
    };
    return on_request(variant, suffix);
  }
};

}  // namespace paraph
