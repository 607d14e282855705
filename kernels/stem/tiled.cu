// The averaging stem on a ColumnGrid, for f32 and for cards without bf16 tensor cores. A thread
// keeps the filters of four channels in registers, with their sums, and takes one cell at a time:
// sixteen pixels in, sixteen activations made. Hardly any memory moves, so the count of
// instructions bounds both directions.
#include "kernels/batch_norm/tiled_folded.cuh"
#include "kernels/max_pool/tiled.cuh"
#include "kernels/stem/store_moments.cuh"

namespace paraph {
namespace {

constexpr int resident_blocks = 2;
// Whatever the dtype, so the grid is that of f32. With eight, the backward pass's sums would spill.
constexpr int lanes = pack_size<float>;
constexpr int stem_patch_side = patch_side(StemPool::average);

// `count` neighbouring values, moved by one access.
template <class T, int count>
struct alignas(count * sizeof(T)) Run {
  uint32_t words[count * sizeof(T) / sizeof(uint32_t)];

  __device__ static Run at(const void* values, int index) {
    return *reinterpret_cast<const Run*>(as<T>(values) + index);
  }

  __device__ float operator[](int lane) const {
    constexpr int per_word = sizeof(uint32_t) / sizeof(T);
    return Pack<T>{{words[lane / per_word]}}[lane % per_word];
  }
};

template <class T>
__device__ void store_lanes(void* values, int index, const float (&from)[lanes]) {
  if constexpr (Pack<T>::is_bf16) {
    *reinterpret_cast<Run<T, lanes>*>(as<T>(values) + index) = {
        {pack_bf16x2(from[0], from[1]), pack_bf16x2(from[2], from[3])}};
  } else {
    store_pack(values, index, Pack<T>::of([&](int lane) { return from[lane]; }));
  }
}

// The pixels under one cell. It starts at an even column, so they load in pairs.
template <class T>
class Patch {
 public:
  __device__ Patch(const void* x, const StemShape& shape, const Position& cell) {
    const int corner =
        narrow_index({cell.image, cell.y * stem_cell_side, cell.x * stem_cell_side, 0},
                     shape.height, shape.width, 1);
#pragma unroll
    for (int row = 0; row < stem_patch_side; ++row) {
#pragma unroll
      for (int column = 0; column < stem_patch_side; column += 2) {
        pairs_[row][column / 2] = Run<T, 2>::at(x, corner + row * shape.width + column);
      }
    }
  }

  __device__ float under(int pixel, int tap) const {
    const int column = pixel % stem_cell_side + tap % stem_side;
    return pairs_[pixel / stem_cell_side + tap / stem_side][column / 2][column % 2];
  }

 private:
  Run<T, 2> pairs_[stem_patch_side][stem_patch_side / 2];
};

template <class T>
class Filters {
 public:
  __device__ explicit Filters(const StemConv& conv) {
    load_floats(bias_, conv.bias, first_channel<float>());
#pragma unroll
    for (int index = 0; index < lanes * stem_taps; ++index) {
      weights_[index] = as<T>(conv.weight)[first_channel<float>() * stem_taps + index];
    }
  }

  __device__ float convolve(const Patch<T>& patch, int pixel, int lane) const {
    float sum = bias_[lane];
#pragma unroll
    for (int tap = 0; tap < stem_taps; ++tap)
      sum += weights_[lane * stem_taps + tap] * patch.under(pixel, tap);
    return sum;
  }

 private:
  float weights_[lanes * stem_taps];
  float bias_[lanes];
};

__device__ int out_index(const StemShape& shape, const Position& cell) {
  return narrow_index(cell, shape.out_height(), shape.out_width(), shape.channels);
}

template <class T, bool folded>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    forward_kernel(StemForward op, Places cells, ColumnSums<StoreStemMoments<T>> totals) {
  const Filters<T> filters(op.conv);
  float pivots[lanes];
  share_channel_constants<float>(pivots, [&](int channel) { return op.pivot<T>(channel); });
  const FoldedNorm<float, folded> normalize(op.norm);
  float sums[StoreStemMoments<T>::count][lanes] = {};
  cells.for_each<float>([&](const Position& cell) {
    const Patch<T> patch(op.conv.x, op.shape, cell);
    float averages[lanes];
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      float total = -0.0F;
#pragma unroll
      for (int pixel = 0; pixel < stem_cell_pixels; ++pixel) {
        const float activation = rectify(filters.convolve(patch, pixel, lane));
        const float offset = activation - pivots[lane];
        total += activation;
        sums[1][lane] += offset * offset;
      }
      sums[0][lane] += total - stem_cell_pixels * pivots[lane];
      averages[lane] = normalize(lane, total / stem_cell_pixels);
    }
    store_lanes<T>(op.y, out_index(op.shape, cell), averages);
  });
  if constexpr (!folded) totals.add(sums);
}

struct StoreStemGradients {
  static constexpr int count = StemBackward::sums;
  StemBackward op;

  PARAPH_HD static bool wanted() { return true; }

  __device__ void operator()(int channel, const double (&totals)[count]) const {
    op.store<float>(channel, totals);
  }
};

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    backward_kernel(StemBackward op, Places cells, ColumnSums<StoreStemGradients> totals) {
  const Filters<T> filters(op.conv);
  StemGradient<float> gradient_of[lanes];
  share_channel_constants<float>(gradient_of,
                                 [&](int channel) { return op.of_channel<float>(channel); });
  float sums[StemBackward::sums][lanes] = {};
  cells.for_each<float>([&](const Position& cell) {
    const Patch<T> patch(op.conv.x, op.shape, cell);
    const auto dy = Run<T, lanes>::at(op.dy, out_index(op.shape, cell));
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
#pragma unroll
      for (int pixel = 0; pixel < stem_cell_pixels; ++pixel) {
        const float gradient = gradient_of[lane](dy[lane], filters.convolve(patch, pixel, lane));
#pragma unroll
        for (int tap = 0; tap < stem_taps; ++tap)
          sums[tap][lane] += gradient * patch.under(pixel, tap);
        sums[stem_taps][lane] += gradient;
      }
    }
  });
  totals.add(sums);
}

Places cells_of(const StemShape& shape) {
  return {shape.images, shape.out_height(), shape.out_width()};
}

template <class Kernel>
ColumnGrid grid_of(const Kernel& op, const DeviceInfo& device) {
  return column_grid(DType::f32, {cells_of(op.shape).count, op.shape.channels}, device,
                     resident_blocks);
}

template <class T>
void forward(const StemForward& op, const Context& context) {
  launch_summing(context, op.norm.mean ? forward_kernel<T, true> : forward_kernel<T, false>,
                 grid_of(op, context.device.info()), StoreStemMoments<T>{op}, op,
                 cells_of(op.shape));
}

template <class T>
void backward(const StemBackward& op, const Context& context) {
  launch_summing(context, backward_kernel<T>, grid_of(op, context.device.info()),
                 StoreStemGradients{op}, op, cells_of(op.shape));
}

const Registration registration{
    only_averaging(
        summing_variant(forward<bf16>, forward<float>, grid_of, StoreStemMoments<float>::count)),
    only_averaging(
        summing_variant(backward<bf16>, backward<float>, grid_of, StoreStemGradients::count))};

}  // namespace
}  // namespace paraph
