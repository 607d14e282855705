// What the two directions of tiled max pooling share.
#pragma once

#include "kernels/device/column_sums.cuh"
#include "kernels/device/divisor.h"
#include "kernels/device/pixel.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {

// The side of a FixedWindow, for kernels with no loops over it, or zero for any other window.
inline int fixed_side(const PoolWindow& window) {
  if (HalvingWindow::matches(window)) return HalvingWindow::width;
  return OverlappingWindow::matches(window) ? OverlappingWindow::width : 0;
}

// The places [images][height][width] that a kernel takes as the rows of its ColumnGrid.
struct Places {
  int count;
  Divisor height;
  Divisor width;

  Places(int images, int height, int width)
      : count(images * height * width), height(height), width(width) {}

  // Calls `visit(position)` for each of this thread's. It goes from last to first, because
  // the kernel before went from first to last and has left the end of its tensor in the cache.
  template <class T, class Visit>
  __device__ void for_each(Visit visit) const {
    for (int flat = count - 1 - first_row(); flat >= 0; flat -= row_stride()) {
      const auto across = width.divide(flat);
      const auto down = height.divide(across.quotient);
      visit(Position{down.quotient, down.remainder, across.remainder, first_channel<T>()});
    }
  }
};

// Tensors span under 2^31 values, and 32-bit indices take half the registers.
__device__ inline int narrow_index(const Position& at, int height, int width, int channels) {
  return static_cast<int>(index_of(at, height, width, channels));
}

// The winners of one pack, a byte each.
template <class T>
struct alignas(pack_size<T>) WinnerPack {
  uint32_t words[pack_size<T> / 4];

  __device__ int operator[](int lane) const { return words[lane / 4] >> (lane % 4 * 8) & 0xff; }

  __device__ void set_bits(int lane, uint32_t bits) { words[lane / 4] |= bits << (lane % 4 * 8); }

  __device__ void mark_dropped(const KeptRun<float>& kept) {
#pragma unroll
    for (int lane = 0; lane < pack_size<T>; ++lane)
      set_bits(lane, kept.keeps(lane) ? 0 : dropped_bit);
  }
};

}  // namespace paraph
