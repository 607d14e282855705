// Average pooling by 2x2, with one thread for a pack of channels in a cell of four pixels. The
// cells reach the edge of x, where an odd size leaves some that are cut short and have no window.
// All of a cell's loads are in flight together, and memory bounds both directions.
#include "kernels/average_pool/average_pool.h"
#include "kernels/batch_norm/tiled_folded.cuh"
#include "kernels/batch_norm/tiled_moments.cuh"
#include "kernels/max_pool/tiled_steps.cuh"

namespace paraph {
namespace {

using Window = HalvingWindow;

template <class Pool>
constexpr int resident_blocks = std::is_same_v<Pool, AveragePoolForward> ? 4 : 2;

// Where a cell's pixels and its window lie, or -1 for what it lacks.
struct CellIndices {
  int in[Window::taps];
  int out;

  __device__ CellIndices(const PoolShape& shape, const Position& cell) {
    const Position first{cell.image, cell.y * Window::height, cell.x * Window::width, cell.channel};
    const int corner = narrow_index(first, shape.height, shape.width, shape.channels);
#pragma unroll
    for (int tap = 0; tap < Window::taps; ++tap) {
      const int y = tap / Window::width;
      const int x = tap % Window::width;
      const bool is_inside = first.y + y < shape.height && first.x + x < shape.width;
      in[tap] = is_inside ? corner + (y * shape.width + x) * shape.channels : -1;
    }
    out = in[Window::taps - 1] < 0 ? -1
                                   : narrow_index(cell, shape.height / Window::height,
                                                  shape.width / Window::width, shape.channels);
  }
};

template <class T, bool folded>
__global__ void __launch_bounds__(column_threads, resident_blocks<AveragePoolForward>)
    forward_kernel(AveragePoolForward pool, Places cells, ColumnSums<StoreMoments<T>> totals) {
  MomentSums<T> moments(pool.x);
  const FoldedNorm<T, folded> normalize(pool.norm);
  cells.for_each<T>([&](const Position& cell) {
    const CellIndices at(pool.shape, cell);
    // A missing pixel stands in as the pivot, which adds nothing to the sums.
    Pack<T> x[Window::taps];
#pragma unroll
    for (int tap = 0; tap < Window::taps; ++tap) {
      x[tap] = at.in[tap] < 0 ? moments.pivot : load_pack<T>(pool.x, at.in[tap]);
    }
#pragma unroll
    for (const Pack<T>& pixel : x) moments.add(pixel);
    const auto y = Pack<T>::of([&](int lane) {
      return normalize(lane, (x[0][lane] + x[1][lane] + x[2][lane] + x[3][lane]) / Window::taps);
    });
    if (at.out >= 0) store_pack(pool.y, at.out, y);
  });
  if constexpr (!folded) totals.add(moments.sums);
}

template <class T, bool with_norm>
__global__ void __launch_bounds__(column_threads, resident_blocks<AveragePoolBackward>)
    backward_kernel(AveragePoolBackward pool, Places cells, ColumnSums<StoreTotal> dbias) {
  FusedSteps<T, with_norm, AveragePoolBackward> steps(pool);
  cells.for_each<T>([&](const Position& cell) {
    const CellIndices at(pool.shape, cell);
    const Pack<T> dy = at.out < 0 ? Pack<T>{} : load_pack<T>(pool.dy, at.out);
    Pack<T> x[Window::taps] = {};
#pragma unroll
    for (int tap = 0; tap < Window::taps; ++tap) {
      if (at.in[tap] >= 0) x[tap] = steps.load_x(at.in[tap]);
    }
    float share[pack_size<T>];
#pragma unroll
    for (int lane = 0; lane < pack_size<T>; ++lane) share[lane] = dy[lane] / Window::taps;
#pragma unroll
    for (int tap = 0; tap < Window::taps; ++tap) {
      if (at.in[tap] >= 0) steps.store_dx(at.in[tap], share, x[tap]);
    }
  });
  dbias.add(steps.sums);
}

Places cells_of(const PoolShape& shape) {
  return {shape.images, ceil_div(shape.height, Window::height),
          ceil_div(shape.width, Window::width)};
}

template <class Pool>
ColumnGrid grid_of(const Pool& pool, const DeviceInfo& device) {
  return column_grid(pool.dtype, {cells_of(pool.shape).count, pool.shape.channels}, device,
                     resident_blocks<Pool>);
}

template <class T>
void forward(const AveragePoolForward& pool, const Context& context) {
  launch_summing(context, pool.norm.mean ? forward_kernel<T, true> : forward_kernel<T, false>,
                 grid_of(pool, context.device.info()),
                 StoreMoments<T>{as<T>(pool.x), pool.shape.in_pixels(), pool.moments}, pool,
                 cells_of(pool.shape));
}

template <class T>
void backward(const AveragePoolBackward& pool, const Context& context) {
  launch_summing(context, pool.norm.mean ? backward_kernel<T, true> : backward_kernel<T, false>,
                 grid_of(pool, context.device.info()), StoreTotal{pool.dbias}, pool,
                 cells_of(pool.shape));
}

const Registration registration{
    only_halving(
        summing_variant(forward<bf16>, forward<float>, grid_of, StoreMoments<float>::count)),
    only_halving(summing_variant(backward<bf16>, backward<float>, grid_of, StoreTotal::count))};

}  // namespace
}  // namespace paraph
