// The warp with one block for a band of rows, and one thread for a column of it. What depends only
// on the row is worked out once a block and what depends only on the column once a thread, so the
// loop has no division. The four bytes of each sample come from the cache; instructions bound it.
#include <algorithm>
#include <cmath>

#include "kernels/device/launch.cuh"
#include "kernels/device/ptx.cuh"
#include "kernels/device/reduce.cuh"
#include "kernels/device/tiled_variant.h"
#include "kernels/warp/warp.h"

namespace paraph {
namespace {

constexpr int band_rows = 16;
constexpr int most_threads = 256;

__device__ float sample(const uint8_t* __restrict__ image, int height, int width, Point at) {
  const float floor_y = std::floor(at.y);
  const float floor_x = std::floor(at.x);
  const auto top = static_cast<int>(floor_y);
  const auto left = static_cast<int>(floor_x);
  const auto pixel = [&](int y, int x) -> float {
    // A negative place wraps round to a large one.
    const bool inside = static_cast<unsigned>(y) < static_cast<unsigned>(height) &&
                        static_cast<unsigned>(x) < static_cast<unsigned>(width);
    return inside ? image[y * width + x] : 0;
  };
  const float across = at.x - floor_x;
  return blend(blend(pixel(top, left), pixel(top, left + 1), across),
               blend(pixel(top + 1, left), pixel(top + 1, left + 1), across), at.y - floor_y);
}

template <class T>
__global__ void __launch_bounds__(most_threads) warp_kernel(WarpBatch op) {
  const Placement& placement = op.placements[blockIdx.x];
  const int first_row = blockIdx.y * band_rows;
  const int rows = min(band_rows, op.height - first_row);
  const int pixels = op.height * op.width;
  const uint8_t* image = op.corpus + int64_t{placement.image} * pixels;
  const float gain = placement.gain;
  const float offset = placement.offset;

  auto* nodes = shared_memory<Point>();
  for (int node = threadIdx.x; node < band_rows * mesh_nodes; node += blockDim.x) {
    const int row = min(first_row + node / mesh_nodes, op.height - 1);
    nodes[node] = row_node(placement, mesh_step(row, op.height), node % mesh_nodes);
  }
  __syncthreads();

  for (int x = threadIdx.x; x < op.width; x += blockDim.x) {
    const MeshStep column = mesh_step(x, op.width);
    // Every load is issued before the first store, which might overlap them for all nvcc knows.
    float values[band_rows];
#pragma unroll
    for (int row = 0; row < band_rows; ++row) {
      const Point* cell = nodes + row * mesh_nodes + column.cell;
      values[row] = sample(image, op.height, op.width, blend(cell[0], cell[1], column.share));
    }
    T* out = as<T>(op.y) + blockIdx.x * pixels + first_row * op.width + x;
#pragma unroll
    for (int row = 0; row < band_rows; ++row) {
      if (row < rows) out[row * op.width] = T(shade(values[row], gain, offset));
    }
  }
}

template <class T>
void warp(const WarpBatch& op, const Context& context) {
  const dim3 blocks(op.images, ceil_div(op.height, band_rows));
  const dim3 threads(std::min(most_threads, round_up(op.width, warp_lanes)));
  launch(context, warp_kernel<T>, {blocks, threads, sizeof(Point) * band_rows * mesh_nodes}, op);
}

const Registration registration{tiled_variant(warp<bf16>, warp<float>)};

}  // namespace
}  // namespace paraph
