// A matrix product as a kernel of the `tiled` or `mma` rung sees it: its factors, its result, and
// each block's and each thread's share. implicit_gemm.cuh makes a convolution's passes into these.
#pragma once

#include <algorithm>

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/conv/matrices.cuh"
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
    const Stretch own = stretch_of(ceil_div(product.depth, Tile::depth), blockIdx.y, gridDim.y);
    first_step = own.first;
    steps = own.count;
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

}  // namespace paraph
