// One large block for each image: a ColumnGrid whose block is a whole pixel wide, with the images
// along z. Whatever depends on all of an image's pixels then needs a barrier and not a launch, and
// a second pass finds the image in the cache. It takes some dozens of images to keep memory busy.
#pragma once

#include "kernels/channel_gate/channel_gate.h"
#include "kernels/device/column_grid.cuh"

namespace paraph {

constexpr int image_threads = 1024;

// Shares out many short sums among a block's threads, a few lanes to each.
struct BlockSums {
  static constexpr int lanes_per_sum = 8;
  static constexpr int sums_per_warp = warp_lanes / lanes_per_sum;

  // Calls `finish(sum, total of term(sum, index))`, and the block then sees what that wrote.
  template <class Term, class Finish>
  __device__ void operator()(int sums, int terms, Term term, Finish finish) const {
    const int thread = thread_in_block();
    const int at_once = blockDim.x * blockDim.y / lanes_per_sum;
    const int lane = thread % lanes_per_sum;
    for (int first = 0; first < sums; first += at_once) {
      const int sum = first + thread / lanes_per_sum;
      float total = 0;
#pragma unroll 4
      for (int index = sum < sums ? lane : terms; index < terms; index += lanes_per_sum) {
        total += term(sum, index);
      }
#pragma unroll
      for (int distance = lanes_per_sum / 2; distance > 0; distance /= 2) {
        total += __shfl_xor_sync(whole_warp, total, distance);
      }
      if (sum < sums && lane == 0) finish(sum, total);
    }
    __syncthreads();
  }
};

// Of the table with a row of sums for each threadIdx.y. The padding spreads the rows that a warp
// reads together over the banks.
PARAPH_HD inline int sum_table_width(int channels) { return channels + BlockSums::sums_per_warp; }

// The block is whole warps, and no taller than the image needs.
template <class Kernel>
LaunchShape image_launch(const Kernel& op) {
  const int packs = op.shape.channels / pack_size_of(op.dtype);
  const int grain = warp_lanes / std::gcd(packs, warp_lanes);
  const int rows =
      std::min(image_threads / packs / grain, ceil_div(op.shape.pixels, grain)) * grain;
  return {dim3(1, 1, op.shape.images), dim3(packs, rows),
          sizeof(float) * rows * sum_table_width(op.shape.channels)};
}

template <class Kernel>
Variant<Kernel> image_variant(KernelFunction<Kernel> for_bf16, KernelFunction<Kernel> for_f32) {
  Variant<Kernel> variant = tiled_variant(for_bf16, for_f32);
  variant.supports = [](const Kernel& op, const DeviceInfo& /*device*/) {
    constexpr int deepest_grid = 65535;
    const int size = pack_size_of(op.dtype);
    return op.shape.channels % size == 0 && op.shape.images <= deepest_grid &&
           std::lcm(op.shape.channels / size, warp_lanes) <= image_threads;
  };
  return variant;
}

// The block's own image. `finish` and `scale_of` are given places in [images][channels].
template <class T>
class BlockImage {
 public:
  __device__ explicit BlockImage(ImageColumns shape)
      : columns_{shape.pixels, shape.channels},
        start_(blockIdx.z * shape.image_count()),
        first_gate_(blockIdx.z * shape.channels) {}

  // Calls `finish(gate, total)` with each channel's sum of x, or of x * other.
  template <class Finish>
  __device__ void sum(const void* x, const void* other, Finish finish) const {
    float sums[pack_size<T>] = {};
    const auto load = [&](int index) {
      return PackPair<T>{load_pack<T>(x, start_ + index),
                         other ? load_pack<T>(other, start_ + index) : Pack<T>{}};
    };
    for_each_pack<T>(columns_, load, [&](int /*index*/, const PackPair<T>& pair) {
#pragma unroll
      for (int lane = 0; lane < pack_size<T>; ++lane) {
        sums[lane] += pair.first[lane] * (other ? pair.second[lane] : 1);
      }
    });

    auto* table = shared_memory<float>();
    const int width = sum_table_width(columns_.channels);
#pragma unroll
    for (int lane = 0; lane < pack_size<T>; ++lane) {
      table[threadIdx.y * width + first_channel<T>() + lane] = sums[lane];
    }
    __syncthreads();
    BlockSums()(
        columns_.channels, blockDim.y,
        [&](int channel, int row) { return table[row * width + channel]; },
        [&](int channel, float total) { finish(first_gate_ + channel, total); });
  }

  // Applies `scale_of(gate)`, a ChannelScale, to x. An absent x reads as zeros.
  template <class ScaleOf>
  __device__ void scale(const void* x, void* y, ScaleOf scale_of) const {
    ChannelScale scales[pack_size<T>];
#pragma unroll
    for (int lane = 0; lane < pack_size<T>; ++lane) {
      scales[lane] = scale_of(first_gate_ + first_channel<T>() + lane);
    }
    for_each_pack<T>(
        columns_, [&](int index) { return x ? load_pack<T>(x, start_ + index) : Pack<T>{}; },
        [&](int index, const Pack<T>& values) {
          store_pack(y, start_ + index,
                     Pack<T>::of([&](int lane) { return scales[lane](values[lane]); }));
        });
  }

 private:
  Columns columns_;
  int start_;
  int first_gate_;
};

}  // namespace paraph
