// Sums down the columns of a ColumnGrid, in a fixed order and without atomics: over a thread's rows
// in registers, over a warp by shuffles, over a block in shared memory, and over the blocks in a
// second, tiny launch, in f64.
//
// `Finish` says what becomes of them. It has `count`, the number of sums for each column, and
// `operator()(column, totals)`; and `wanted()`, false for a launch that has no use for them.
// Columns are numbered by blockIdx.z, blockIdx.y, threadIdx.x and then the thread's own `lanes` of
// them, which makes them the channels of a grid from column_grid.
#pragma once

#include "kernels/device/column_grid.cuh"

namespace paraph {

template <class Finish>
struct ColumnSums {
  Finish finish;
  float* partials;  // [column][sum][block]

  // Every thread of the block calls this once, when it no longer needs shared memory or `sums`.
  template <int lanes>
  __device__ void add(float (&sums)[Finish::count][lanes]) const {
    if (!finish.wanted()) return;
      // Lanes a multiple of blockDim.x apart hold the same columns.
#pragma unroll 1
    for (unsigned distance = blockDim.x; distance < warp_lanes; distance *= 2) {
#pragma unroll
      for (int index = 0; index < Finish::count * lanes; ++index) {
        float& sum = sums[index / lanes][index % lanes];
        sum += __shfl_xor_sync(whole_warp, sum, distance);
      }
    }
    const int thread = thread_in_block();
    const int width = blockDim.x * lanes;
    if (thread % warp_lanes == static_cast<int>(threadIdx.x)) {
      float* of_warp = shared_memory<float>() + thread / warp_lanes * Finish::count * width;
#pragma unroll
      for (int index = 0; index < Finish::count * lanes; ++index) {
        of_warp[index / lanes * width + threadIdx.x * lanes + index % lanes] =
            sums[index / lanes][index % lanes];
      }
    }
    __syncthreads();
    for (int column = thread; column < width; column += column_threads) add_warps(column, width);
  }

 private:
  __device__ void add_warps(int column_in_block, int width) const {
    const float* of_warps = shared_memory<float>() + column_in_block;
    const int column = (blockIdx.z * gridDim.y + blockIdx.y) * width + column_in_block;
    double totals[Finish::count];
#pragma unroll
    for (int sum = 0; sum < Finish::count; ++sum) {
      float total = 0;
#pragma unroll
      for (int warp = 0; warp < column_warps; ++warp) {
        total += of_warps[(warp * Finish::count + sum) * width];
      }
      totals[sum] = total;
      partials[(column * Finish::count + sum) * gridDim.x + blockIdx.x] = total;
    }
    if (gridDim.x == 1) finish(column, totals);
  }
};

// One warp a column. Bound by the latency of its loads, so they are all independent.
template <class Finish>
__global__ void add_blocks_kernel(ColumnSums<Finish> sums, int blocks) {
  const float* partials = sums.partials + blockIdx.x * Finish::count * blocks;
  constexpr int depth = 16;
  double totals[Finish::count] = {};
  for (int first = threadIdx.x; first < blocks; first += depth * warp_lanes) {
#pragma unroll
    for (int sum = 0; sum < Finish::count; ++sum) {
#pragma unroll
      for (int ahead = 0; ahead < depth; ++ahead) {
        const int block = first + ahead * warp_lanes;
        totals[sum] += block < blocks ? partials[sum * blocks + block] : 0;
      }
    }
  }
#pragma unroll
  for (double& total : totals) total = warp_sum(total);
  if (threadIdx.x == 0) sums.finish(blockIdx.x, totals);
}

inline int column_count(const ColumnGrid& grid) {
  return grid.grid.z * grid.grid.y * grid.block_columns;
}

inline size_t column_sums_bytes(const ColumnGrid& grid, int count) {
  return sizeof(float) * column_count(grid) * count * grid.grid.x;
}

// Follows the launch of a kernel that called `sums.add`.
template <class Finish>
void finish_column_sums(const Context& context, const ColumnGrid& grid,
                        const ColumnSums<Finish>& sums) {
  if (!sums.finish.wanted() || grid.grid.x == 1) return;
  launch(context, add_blocks_kernel<Finish>, {dim3(column_count(grid)), warp_lanes}, sums,
         static_cast<int>(grid.grid.x));
}

// Launches `kernel(arguments..., sums)` and finishes its sums, in the context's workspace.
template <class Kernel, class Finish, class... Arguments>
void launch_summing(const Context& context, Kernel kernel, const ColumnGrid& grid,
                    const Finish& finish, const Arguments&... arguments) {
  const ColumnSums<Finish> sums{finish, as<float>(context.workspace)};
  launch(context, kernel, grid.launch_shape(Finish::count), arguments..., sums);
  finish_column_sums(context, grid, sums);
}

// A packed variant with the workspace for `count` sums a column on `grid_of(kernel, device)`.
template <class Kernel>
Variant<Kernel> summing_variant(KernelFunction<Kernel> for_bf16, KernelFunction<Kernel> for_f32,
                                ColumnGrid (*grid_of)(const Kernel&, const DeviceInfo&),
                                int count) {
  Variant<Kernel> variant = packed_variant(for_bf16, for_f32);
  variant.workspace_bytes = [=](const Kernel& kernel, const DeviceInfo& device) {
    return column_sums_bytes(grid_of(kernel, device), count);
  };
  return variant;
}

// The `Finish` of a bias gradient.
struct StoreTotal {
  static constexpr int count = 1;
  void* totals;

  PARAPH_HD bool wanted() const { return totals != nullptr; }

  __device__ void operator()(int channel, const double (&total)[count]) const {
    as<float>(totals)[channel] = static_cast<float>(total[0]);
  }
};

}  // namespace paraph
