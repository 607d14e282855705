// How kernels that work per channel spread [rows][channels] over threads.
//
// A thread keeps one pack of channels for life, so its constants and sums stay in registers, and
// strides down the rows. threadIdx.x and blockIdx.y choose the pack, threadIdx.y and blockIdx.x the
// first row. There are no more blocks than the GPU runs at once.
#pragma once

#include <algorithm>
#include <numeric>

#include "kernels/device/columns.h"
#include "kernels/device/launch.cuh"
#include "kernels/device/pack.cuh"
#include "kernels/device/reduce.cuh"
#include "kernels/device/tiled_variant.h"

namespace paraph {

constexpr int column_threads = 256;
constexpr int column_warps = column_threads / warp_lanes;

struct ColumnGrid {
  dim3 grid;
  dim3 block;
  int block_columns;

  // Shared memory has room for `sums` floats from each warp for each column.
  LaunchShape launch_shape(int sums = 1) const {
    return {grid, block, sizeof(float) * column_warps * sums * block_columns};
  }
};

// Shortens `wanted` along x until all of its blocks run at once.
inline dim3 resident_grid(dim3 wanted, const DeviceInfo& device, int blocks_per_multiprocessor) {
  const unsigned fitting =
      device.multiprocessors * blocks_per_multiprocessor / (wanted.y * wanted.z);
  return {std::clamp(fitting, 1U, wanted.x), wanted.y, wanted.z};
}

// A block is as many packs wide as the largest power of two that divides a row, up to a warp.
inline ColumnGrid column_grid(DType dtype, Columns shape, const DeviceInfo& device,
                              int blocks_per_multiprocessor) {
  // So few rows are soonest done by narrow blocks that each take them all: sums then need no
  // second launch.
  const bool is_short = shape.rows <= column_threads;
  const int packs = shape.channels / pack_size_of(dtype);
  const int across = std::gcd(packs, is_short ? 2 : warp_lanes);
  const int down = column_threads / across;
  const int strips = packs / across;
  const int pieces = is_short ? 1 : ceil_div(shape.rows, down);
  return {resident_grid(dim3(pieces, strips), device, blocks_per_multiprocessor),
          dim3(across, down), across * pack_size_of(dtype)};
}

// A `tiled` variant for rows that are whole packs.
template <class Kernel>
Variant<Kernel> packed_variant(KernelFunction<Kernel> for_bf16, KernelFunction<Kernel> for_f32) {
  Variant<Kernel> variant = tiled_variant(for_bf16, for_f32);
  variant.supports = [](const Kernel& kernel, const DeviceInfo& /*device*/) {
    return kernel.shape.channels % pack_size_of(kernel.dtype) == 0;
  };
  return variant;
}

__device__ inline int thread_in_block() { return threadIdx.y * blockDim.x + threadIdx.x; }
__device__ inline int first_row() { return blockIdx.x * blockDim.y + threadIdx.y; }
__device__ inline int row_stride() { return gridDim.x * blockDim.y; }

template <class T>
__device__ int first_channel() {
  return (blockIdx.y * blockDim.x + threadIdx.x) * pack_size<T>;
}

// Fills `own` with `of_channel(channel)` for this thread's channels. Each is worked out once a
// block, since a root and a division for each would be a long wait before the first load.
template <class T, class Constants, class OfChannel>
__device__ void share_channel_constants(Constants (&own)[pack_size<T>], OfChannel of_channel) {
  auto* shared = shared_memory<Constants>();
  const int block_channels = blockDim.x * pack_size<T>;
  if (const int thread = thread_in_block(); thread < block_channels) {
    shared[thread] = of_channel(blockIdx.y * block_channels + thread);
  }
  __syncthreads();
#pragma unroll
  for (int lane = 0; lane < pack_size<T>; ++lane) {
    own[lane] = shared[threadIdx.x * pack_size<T> + lane];
  }
  __syncthreads();
}

template <class T>
struct PackPair {
  Pack<T> first;
  Pack<T> second;
};

// A `load` for for_each_pack that reads two tensors in step.
template <class T>
struct LoadPair {
  const void* first;
  const void* second;

  __device__ PackPair<T> operator()(int index) const {
    return {load_pack<T>(first, index), load_pack<T>(second, index)};
  }
};

// Calls `use(index, load(index))` for each of this thread's packs. Several rows are loaded before
// the first is used: it takes tens of kilobytes in flight on each multiprocessor to hide memory's
// latency, and the compiler may not move a load ahead of a store by itself.
template <class T, class Load, class Use>
__device__ void for_each_pack(Columns shape, Load load, Use use) {
  constexpr int depth = 4;
  const auto index_at = [&](int row) { return row * shape.channels + first_channel<T>(); };
  for (int row = first_row(); row < shape.rows; row += depth * row_stride()) {
    decltype(load(0)) loaded[depth]{};
#pragma unroll
    for (int ahead = 0; ahead < depth; ++ahead) {
      const int at = row + ahead * row_stride();
      if (at < shape.rows) loaded[ahead] = load(index_at(at));
    }
#pragma unroll
    for (int ahead = 0; ahead < depth; ++ahead) {
      const int at = row + ahead * row_stride();
      if (at < shape.rows) use(index_at(at), loaded[ahead]);
    }
  }
}

}  // namespace paraph
