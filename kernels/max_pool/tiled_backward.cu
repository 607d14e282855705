// The gradient of max pooling, as a gather: no atomics, and dx is written once. With a FixedWindow
// a thread takes a pack of channels in a 2x2 cell of x, since those four pixels lie in the same
// windows, four at most; with any other it takes one pixel. Bound by memory.
#include "kernels/max_pool/tiled_steps.cuh"

namespace paraph {
namespace {

constexpr int resident_blocks = 2;
constexpr int cell_side = HalvingWindow::width;
constexpr int cell_pixels = cell_side * cell_side;

// One window's gradient, and the tap that each lane of it goes to.
template <class T>
struct WindowGradient {
  Pack<T> dy;
  WinnerPack<T> winners;

  __device__ static WindowGradient at(const MaxPoolBackward& pool, int index) {
    return {load_pack<T>(pool.dy, index),
            *reinterpret_cast<const WinnerPack<T>*>(pool.winners + index)};
  }

  __device__ void add_if_won(int tap, float scale, float (&gathered)[pack_size<T>]) const {
#pragma unroll
    for (int lane = 0; lane < pack_size<T>; ++lane) {
      if (winners[lane] == tap) gathered[lane] += scale * dy[lane];
    }
  }
};

template <class T, bool with_norm, int side>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    cell_kernel(MaxPoolBackward pool, Places cells, ColumnSums<StoreTotal> dbias) {
  const PoolShape& shape = pool.shape;
  const int out_height = shape.out_height();
  const int out_width = shape.out_width();
  const auto kept_scale = static_cast<float>(pool.kept_scale);
  FusedSteps<T, with_norm, MaxPoolBackward> steps(pool);

  cells.for_each<T>([&](const Position& cell) {
    const Position in{cell.image, cell.y * cell_side, cell.x * cell_side, cell.channel};
    const int in_corner = narrow_index(in, shape.height, shape.width, shape.channels);
    const int out_corner = narrow_index(cell, out_height, out_width, shape.channels);
    const auto is_inside = [&](int y, int x) {
      return in.y + y < shape.height && in.x + x < shape.width;
    };
    const auto pixel_index = [&](int y, int x) {
      return in_corner + (y * shape.width + x) * shape.channels;
    };

    // Window 2y + x starts y cells above this one and x to its left. What is missing stays zero.
    WindowGradient<T> windows[cell_pixels] = {};
    Pack<T> inputs[cell_pixels] = {};
#pragma unroll
    for (int part = 0; part < cell_pixels; ++part) {
      const int y = part / cell_side;
      const int x = part % cell_side;
      if (is_inside(y, x)) inputs[part] = steps.load_x(pixel_index(y, x));
      if (side == cell_side && part > 0) continue;
      if (cell.y >= y && cell.y - y < out_height && cell.x >= x && cell.x - x < out_width) {
        windows[part] =
            WindowGradient<T>::at(pool, out_corner - (y * out_width + x) * shape.channels);
      }
    }

#pragma unroll
    for (int pixel = 0; pixel < cell_pixels; ++pixel) {
      const int y = pixel / cell_side;
      const int x = pixel % cell_side;
      float gathered[pack_size<T>] = {};
#pragma unroll
      for (int other = 0; other < cell_pixels; ++other) {
        const int row = y + other / cell_side * cell_side;
        const int column = x + other % cell_side * cell_side;
        if (row < side && column < side) {
          windows[other].add_if_won(row * side + column, kept_scale, gathered);
        }
      }
      if (is_inside(y, x)) steps.store_dx(pixel_index(y, x), gathered, inputs[pixel]);
    }
  });
  dbias.add(steps.sums);
}

template <class T, bool with_norm>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    pixel_kernel(MaxPoolBackward pool, Places pixels, ColumnSums<StoreTotal> dbias) {
  const PoolShape& shape = pool.shape;
  const PoolWindow& window = shape.window;
  const int out_height = shape.out_height();
  const int out_width = shape.out_width();
  const auto kept_scale = static_cast<float>(pool.kept_scale);
  FusedSteps<T, with_norm, MaxPoolBackward> steps(pool);

  pixels.for_each<T>([&](const Position& in) {
    const int index = narrow_index(in, shape.height, shape.width, shape.channels);
    const Pack<T> input = steps.load_x(index);
    float gathered[pack_size<T>] = {};
    // From the last window that starts at or before the pixel, back to the first that reaches it.
    Position out{in.image, min(in.y / window.stride_y, out_height - 1), 0, in.channel};
    const int last_x = min(in.x / window.stride_x, out_width - 1);
    for (; out.y >= 0 && in.y - out.y * window.stride_y < window.height; --out.y) {
      for (out.x = last_x; out.x >= 0 && in.x - out.x * window.stride_x < window.width; --out.x) {
        const int row = in.y - out.y * window.stride_y;
        const int column = in.x - out.x * window.stride_x;
        WindowGradient<T>::at(pool, narrow_index(out, out_height, out_width, shape.channels))
            .add_if_won(row * window.width + column, kept_scale, gathered);
      }
    }
    steps.store_dx(index, gathered, input);
  });
  dbias.add(steps.sums);
}

Places places_of(const PoolShape& shape) {
  const int side = fixed_side(shape.window) > 0 ? cell_side : 1;
  return {shape.images, ceil_div(shape.height, side), ceil_div(shape.width, side)};
}

ColumnGrid grid_of(const MaxPoolBackward& pool, const DeviceInfo& device) {
  return column_grid(pool.dtype, {places_of(pool.shape).count, pool.shape.channels}, device,
                     resident_blocks);
}

template <class T, bool with_norm>
auto kernel_for(const PoolWindow& window) {
  using Kernel = void (*)(MaxPoolBackward, Places, ColumnSums<StoreTotal>);
  const int side = fixed_side(window);
  if (side == 0) return Kernel{pixel_kernel<T, with_norm>};
  return side == 3 ? cell_kernel<T, with_norm, 3> : cell_kernel<T, with_norm, 2>;
}

template <class T>
void backward(const MaxPoolBackward& pool, const Context& context) {
  const PoolWindow& window = pool.shape.window;
  launch_summing(
      context, pool.norm.mean ? kernel_for<T, true>(window) : kernel_for<T, false>(window),
      grid_of(pool, context.device.info()), StoreTotal{pool.dbias}, pool, places_of(pool.shape));
}

const Registration registration{
    summing_variant(backward<bf16>, backward<float>, grid_of, StoreTotal::count)};

}  // namespace
}  // namespace paraph
