// The layout of wgmma_data.cu: which tile a shape gets, and how shared memory is divided among
// the staged results, the ring of weights and the ring of patches.
#pragma once

#include "kernels/conv/wgmma_pipeline.cuh"

namespace paraph::wgmma_data {

// result = windows over `source` x weights. The forward pass sums along the weights' channels,
// which are contiguous (Major::k); the data gradient sums along their filters, taps mirrored.
struct Problem {
  ConvShape shape;
  WindowMatrix windows;
  int columns;
  const void* source;
  const void* weight;
  void* result;
  const float* bias = nullptr;
  bool relu = false;
};

inline Problem problem_of(const ConvForward& conv) {
  return {conv.shape, input_windows(conv.shape), conv.shape.filters, conv.x, conv.weight,
          conv.y,     as<float>(conv.bias),      conv.relu};
}

inline Problem problem_of(const ConvBackwardData& conv) {
  return {conv.shape, phase_of(conv.shape, 0, 0).dy, conv.shape.channels, conv.dy, conv.weight,
          conv.dx};
}

template <class Tile>
struct Plan {
  static constexpr int warp_rows = 16 * Tile::blocks;
  static constexpr int staged_bytes = Tile::rows * Tile::columns * sizeof(bf16);
  static constexpr int weight_bytes = Tile::chunk * Tile::columns * sizeof(bf16);

  Problem problem;
  Patch<Tile::chunk> patch;
  RingLayout patches;
  RingLayout weights;
  Divisor tiles_across;
  int tiles;
  Tap taps[longest_window * longest_window];

  static bool suits(const Problem& problem) {
    return is_worth_trying(Tile::columns, problem.columns) &&
           is_worth_trying(Tile::chunk, problem.windows.channels.value());
  }

  int stages() const { return weights.stages; }

  // Empty if the patches of this shape do not fit.
  static std::optional<Plan> make(const Problem& problem, const DeviceInfo& device, int stages) {
    const WindowMatrix& windows = problem.windows;
    const Patch<Tile::chunk> patch(
        longest_patch(windows, Tile::rows, {0, windows.down.taps.value() - 1}));
    const int first = header_bytes + staged_bytes;
    const int room = static_cast<int>(device.shared_bytes_per_block) - first;
    const int most_weights = std::min((room - 2 * patch.bytes()) / weight_bytes, stages);
    if (most_weights < 3) return std::nullopt;

    const int tiles_across = ceil_div(problem.columns, Tile::columns);
    const int steps = ceil_div(windows.channels.value(), Tile::chunk) * windows.taps();
    // A ring that can hold all the weights is filled only once.
    const bool is_refilled = tiles_across > 1 || steps > most_weights;
    const RingLayout weights{0, first, weight_bytes,
                             is_refilled ? std::min(most_weights, 8) : steps, is_refilled};
    const int patch_stages = std::min((room - weights.stages * weight_bytes) / patch.bytes(), 4);
    Plan plan{.problem = problem,
              .patch = patch,
              .patches = {1, weights.end(), patch.bytes(), patch_stages},
              .weights = weights,
              .tiles_across = Divisor(tiles_across),
              .tiles = ceil_div(windows.rows(), Tile::rows) * tiles_across};
    for (int tap = 0; tap < windows.taps(); ++tap)
      plan.taps[tap] = Tap::at<Tile::chunk>(windows, tap);
    return plan;
  }

  // Calls `visit(first row, first column)` for each of this block's tiles.
  template <class Visit>
  __device__ void for_each_tile(Visit visit) const {
#pragma unroll 1
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      const auto [down, across] = tiles_across.divide(tile);
      visit(down * Tile::rows, across * Tile::columns);
    }
  }
};

template <class Tile>
using Sums = float[Tile::blocks][Tile::columns / 2];

// The shared memory through which one warp's results leave: its rows, in slabs of columns.
template <class Tile>
struct Staging {
  using Slab = typename Tile::Slab;
  static constexpr int slab_bytes = Plan<Tile>::warp_rows * Slab::pitch;
  char* data;

  __device__ explicit Staging(int warp)
      : data(shared_memory<char>() + header_bytes +
             warp * (Plan<Tile>::staged_bytes / Tile::warps)) {}

  __device__ char* at(int row, int column) const {
    return data + column / Tile::slab_columns * slab_bytes +
           swizzled(Slab::swizzle, row * Slab::pitch + column % Tile::slab_columns * sizeof(bf16));
  }

  // Calls `visit(the row that this lane names to stmatrix, its eight sums)` for each 16x16 square.
  template <class Visit>
  __device__ void for_each_square(const Sums<Tile>& sums, Visit visit) const {
    constexpr int slab_pieces = Tile::slab_columns / 16;
    const int lane = threadIdx.x % 32;
    const uint32_t own = swizzled(Slab::swizzle, lane % 16 * Slab::pitch + lane / 16 * 16);
#pragma unroll
    for (int piece = 0; piece < Tile::columns / 16; ++piece) {
#pragma unroll
      for (int block = 0; block < Tile::blocks; ++block) {
        visit(data + piece / slab_pieces * slab_bytes + block * 16 * Slab::pitch +
                  (own ^ piece % slab_pieces * 32),
              &sums[block][8 * piece]);
      }
    }
  }
};

template <int chunk>
using Wide = WgmmaTile<4, 1, 128, chunk>;
using Long = WgmmaTile<4, 2, 64, 32>;
template <int chunk>
using Medium = WgmmaTile<4, 1, 64, chunk>;
template <int chunk>
using Narrow = WgmmaTile<3, 2, 32, chunk>;

// The first plan that fits, in the order in which they measure.
struct ByShape {
  template <class Use>
  static bool with_plan(const Problem& problem, const DeviceInfo& device, Use use,
                        int stages = most_stages) {
    const bool fills_wide_chunks = round_up(problem.windows.channels.value(), 32) % 64 == 0;
    return (fills_wide_chunks && with_chunk<64>(problem, device, stages, use)) ||
           with_chunk<32>(problem, device, stages, use);
  }

  template <int chunk, class Use>
  static bool with_chunk(const Problem& problem, const DeviceInfo& device, int stages, Use use) {
    const int columns = problem.columns;
    // Small tiles win for as long as each gets a multiprocessor to itself.
    const bool is_large =
        ceil_div(problem.windows.rows(), 256) * ceil_div(columns, 64) > device.multiprocessors;
    return (columns > 64 && is_large &&
            try_plan<Plan<Wide<chunk>>>(problem, device, stages, use)) ||
           (columns > 32 && is_large && chunk == 32 &&
            try_plan<Plan<Long>>(problem, device, stages, use)) ||
           (columns > 32 && try_plan<Plan<Medium<chunk>>>(problem, device, stages, use)) ||
           try_plan<Plan<Narrow<chunk>>>(problem, device, stages, use);
  }
};

}  // namespace paraph::wgmma_data
