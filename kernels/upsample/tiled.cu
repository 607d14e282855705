// Forward, a block writes one row of y, a pack a thread. The caches serve the repeated reads of x,
// so the traffic of y bounds it.
//
// Backward, a few neighbouring lanes gather one pack of dx, each from its own columns of dy: a map
// that was enlarged sevenfold has too few values for one thread each to keep memory busy.
#include <bit>

#include "kernels/device/column_grid.cuh"
#include "kernels/device/pixel.h"
#include "kernels/upsample/upsample.h"

namespace paraph {
namespace {

constexpr int threads = 128;

template <class T>
__global__ void __launch_bounds__(threads) forward_kernel(UpsampleForward op) {
  const UpsampleShape& shape = op.shape;
  const int image = blockIdx.x / shape.out_height;
  const auto down = shape.down().blend<float>(blockIdx.x % shape.out_height);
  const int row_count = shape.out_width * shape.channels;
  for (int at = threadIdx.x * pack_size<T>; at < row_count; at += threads * pack_size<T>) {
    const auto across = shape.across().blend<float>(at / shape.channels);
    const auto load = [&](int y, int x) {
      const int pixel = (image * shape.height + y) * shape.width + x;
      return load_pack<T>(op.x, pixel * shape.channels + at % shape.channels);
    };
    const int index = blockIdx.x * row_count + at;
    const Pack<T> addend = op.addend ? load_pack<T>(op.addend, index) : Pack<T>{};
    const PackPair<T> upper{load(down.first, across.first), load(down.first, across.second)};
    const PackPair<T> lower{load(down.second, across.first), load(down.second, across.second)};
    const auto y = Pack<T>::of([&](int lane) {
      return addend[lane] + down(across(upper.first[lane], upper.second[lane]),
                                 across(lower.first[lane], lower.second[lane]));
    });
    store_pack(op.y, index, y);
  }
}

// Adds one column of dy to the sums of the input at `in`.
template <class T>
__device__ void gather_column(const UpsampleBackward& op, const Position& in, int x,
                              float (&sums)[pack_size<T>]) {
  const UpsampleShape& shape = op.shape;
  const float column_weight = shape.across().blend<float>(x).weight_of(in.x);
  const int end = shape.down().readers_end(in.y);
#pragma unroll 4
  for (int y = shape.down().readers_begin(in.y); y < end; ++y) {
    const int pixel = (in.image * shape.out_height + y) * shape.out_width + x;
    const Pack<T> dy = load_pack<T>(op.dy, pixel * shape.channels + in.channel);
    const float weight = column_weight * shape.down().blend<float>(y).weight_of(in.y);
#pragma unroll
    for (int lane = 0; lane < pack_size<T>; ++lane) sums[lane] += weight * dy[lane];
  }
}

// threadIdx.x counts the lanes that share a pack.
template <class T>
__global__ void __launch_bounds__(threads) backward_kernel(UpsampleBackward op) {
  const UpsampleShape& shape = op.shape;
  const int64_t index = int64_t{first_row()} * pack_size<T>;
  const bool is_inside = index < shape.in_count();
  float sums[pack_size<T>] = {};
  if (is_inside) {
    const Position in = position_of(index, shape.height, shape.width, shape.channels);
    const int end = shape.across().readers_end(in.x);
    for (int x = shape.across().readers_begin(in.x) + threadIdx.x; x < end; x += blockDim.x) {
      gather_column<T>(op, in, x, sums);
    }
  }
  for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
#pragma unroll
    for (float& sum : sums) sum += __shfl_xor_sync(whole_warp, sum, distance);
  }
  if (!is_inside || threadIdx.x != 0) return;
  store_pack(op.dx, static_cast<int>(index), Pack<T>::of([&](int lane) { return sums[lane]; }));
}

template <class T>
void forward(const UpsampleForward& op, const Context& context) {
  launch(context, forward_kernel<T>, {dim3(op.shape.images * op.shape.out_height), threads}, op);
}

template <class T>
void backward(const UpsampleBackward& op, const Context& context) {
  const UpsampleAxis across = op.shape.across();
  const int columns = across.readers_end(across.in / 2) - across.readers_begin(across.in / 2);
  const unsigned lanes = std::bit_ceil<unsigned>(std::clamp(columns / 2, 1, warp_lanes));
  const unsigned packs = threads / lanes;
  const dim3 blocks(ceil_div<int64_t>(op.shape.in_count() / pack_size<T>, packs));
  launch(context, backward_kernel<T>, {blocks, dim3(lanes, packs)}, op);
}

const Registration registration{packed_variant(forward<bf16>, forward<float>),
                                packed_variant(backward<bf16>, backward<float>)};

}  // namespace
}  // namespace paraph
