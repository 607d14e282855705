// The warp with one block for an image, or for some of its rows in a small batch, and one thread
// for a column. The source is copied to shared memory first: a warp's samples lie on several rows,
// and the cache would serve each row apart. What depends only on the row is worked out once a block
// and what depends only on the column once a thread. Bound by instructions.
#include <algorithm>
#include <cmath>

#include "kernels/device/launch.cuh"
#include "kernels/device/ptx.cuh"
#include "kernels/device/reduce.cuh"
#include "kernels/warp/warp.h"

namespace paraph {
namespace {

constexpr int threads = 512;
constexpr int resident_blocks = 2;
constexpr int word_bytes = sizeof(uint32_t);

// Copies whole words, from the one that holds the first byte. Returns where that byte went.
__device__ const uint8_t* stage_image(const uint8_t* corpus, int64_t first, int pixels,
                                      uint32_t* staged) {
  const auto* words = reinterpret_cast<const uint32_t*>(corpus) + first / word_bytes;
  const auto skipped = static_cast<int>(first % word_bytes);
  const int last = (skipped + pixels - 1) / word_bytes;
  const int block_threads = blockDim.x * blockDim.y;
  constexpr int depth = 20;
  for (int word = threadIdx.y * blockDim.x + threadIdx.x; word <= last;
       word += depth * block_threads) {
    uint32_t loaded[depth];
#pragma unroll
    for (int ahead = 0; ahead < depth; ++ahead) {
      loaded[ahead] = words[min(word + ahead * block_threads, last)];
    }
#pragma unroll
    for (int ahead = 0; ahead < depth; ++ahead) {
      if (word + ahead * block_threads <= last)
        staged[word + ahead * block_threads] = loaded[ahead];
    }
  }
  return reinterpret_cast<const uint8_t*>(staged) + skipped;
}

__device__ float sample(const uint8_t* image, int height, int width, Point at) {
  const auto top = static_cast<int>(std::floor(at.y));
  const auto left = static_cast<int>(std::floor(at.x));
  const int corner = top * width + left;
  const auto pixel = [&](int down, int right) -> float {
    // A negative place wraps round to a large one.
    const bool inside = static_cast<unsigned>(top + down) < static_cast<unsigned>(height) &&
                        static_cast<unsigned>(left + right) < static_cast<unsigned>(width);
    return inside ? image[corner + down * width + right] : 0;
  };
  const float across = at.x - left;
  return blend(blend(pixel(0, 0), pixel(0, 1), across), blend(pixel(1, 0), pixel(1, 1), across),
               at.y - top);
}

template <class T>
__global__ void __launch_bounds__(threads, resident_blocks) warp_kernel(WarpBatch op) {
  const Placement& placement = op.placements[blockIdx.x];
  const int pixels = op.height * op.width;
  const float gain = placement.gain;

  auto* nodes = shared_memory<Point>();
  const uint8_t* image = stage_image(op.corpus, int64_t{placement.image} * pixels, pixels,
                                     reinterpret_cast<uint32_t*>(nodes + op.height * mesh_nodes));
  for (int y = threadIdx.y * blockDim.x + threadIdx.x; y < op.height;
       y += blockDim.x * blockDim.y) {
    const MeshStep row = mesh_step(y, op.height);
#pragma unroll
    for (int node = 0; node < mesh_nodes; ++node) {
      nodes[y * mesh_nodes + node] = row_node(placement, row, node);
    }
  }
  __syncthreads();

  const int rows = ceil_div<int>(op.height, gridDim.y * blockDim.y);
  const int first_row = (blockIdx.y * blockDim.y + threadIdx.y) * rows;
  const int end_row = min(first_row + rows, op.height);
  for (int x = threadIdx.x; x < op.width; x += blockDim.x) {
    const MeshStep column = mesh_step(x, op.width);
    T* out = as<T>(op.y) + blockIdx.x * pixels + x;
#pragma unroll 4
    for (int y = first_row; y < end_row; ++y) {
      const Point* cell = nodes + y * mesh_nodes + column.cell;
      const float value = sample(image, op.height, op.width, blend(cell[0], cell[1], column.share));
      out[y * op.width] = T(value * gain);
    }
  }
}

size_t shared_bytes(const WarpBatch& op) {
  return sizeof(Point) * op.height * mesh_nodes + op.height * op.width + 2 * word_bytes;
}

template <class T>
void warp(const WarpBatch& op, const Context& context) {
  const int parts = context.device.info().multiprocessors * resident_blocks / op.images;
  const int across = std::min(threads, round_up(op.width, warp_lanes));
  const dim3 blocks(op.images, std::clamp(parts, 1, op.height));
  launch(context, warp_kernel<T>, {blocks, dim3(across, threads / across), shared_bytes(op)}, op);
}

const Registration registration{
    Variant<WarpBatch>{.name = "tiled",
                       .rung = Rung::tiled,
                       .supports =
                           [](const WarpBatch& op, const DeviceInfo& device) {
                             return shared_bytes(op) <= device.shared_bytes_per_block;
                           },
                       .run = by_dtype(warp<bf16>, warp<float>)}};

}  // namespace
}  // namespace paraph
