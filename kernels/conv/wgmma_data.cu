// The forward pass and the data gradient on Hopper. One block stays on each multiprocessor and
// takes tiles of pixels x columns in turn. One thread copies patches (patch.cuh) and another the
// weights, tap by tap; the multiplying warps each own a run of pixels, and leave their results in
// shared memory for TMA to store while they start on the next tile. Bound by the tensor cores from
// 128 columns on; below that by shared memory, which every wgmma reads both operands from, or by
// device memory.
#include <optional>

#include "kernels/conv/wgmma_pipeline.cuh"
#include "kernels/device/launch.cuh"

namespace paraph {
namespace {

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
  bool keeps_weights;  // the ring holds them all, so they are copied only once

  // Empty if the patches of this shape do not fit.
  static std::optional<Plan> make(const Problem& problem, const DeviceInfo& device) {
    const WindowMatrix& windows = problem.windows;
    const Patch<Tile::chunk> patch(
        longest_patch(windows, Tile::rows, {0, windows.down.taps.value() - 1}));
    const int first = header_bytes + staged_bytes;
    const int room = static_cast<int>(device.shared_bytes_per_block) - first;
    const int most_weights = std::min((room - 2 * patch.bytes()) / weight_bytes, most_stages);
    if (most_weights < 3) return std::nullopt;

    const int tiles_across = ceil_div(problem.columns, Tile::columns);
    const int steps = ceil_div(windows.channels.value(), Tile::chunk) * windows.taps();
    const bool keeps_weights = tiles_across == 1 && steps > 1 && steps <= most_weights;
    const RingLayout weights{0, first, weight_bytes,
                             keeps_weights ? steps : std::min(most_weights, 8)};
    const int patch_stages = std::min((room - weights.stages * weight_bytes) / patch.bytes(), 4);
    return Plan{problem,
                patch,
                {1, weights.end(), patch.bytes(), patch_stages},
                weights,
                Divisor(tiles_across),
                ceil_div(windows.rows(), Tile::rows) * tiles_across,
                keeps_weights};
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

struct Maps {
  TensorMap source;
  TensorMap weight;
  TensorMap result;
};

template <class Tile>
__device__ void copy_patches(const Plan<Tile>& plan, const TensorMap& source) {
  const WindowMatrix& windows = plan.problem.windows;
  Ring ring(plan.patches);
  plan.for_each_tile([&](int first_row, int /*first_column*/) {
    const int start = patch_start(windows, first_row, 0);
#pragma unroll 1
    for (int channel = 0; channel < windows.channels.value(); channel += Tile::chunk) {
      ring.wait_until_empty();
      mbarrier_arrive_expect_tx(ring.full(), plan.patch.bytes());
      plan.patch.load(ring.data(), source, ring.full(), channel, start);
      ring.advance();
    }
  });
}

template <Major major, class Tile>
__device__ void copy_weights(const Plan<Tile>& plan, const TensorMap& weight) {
  const WindowMatrix& windows = plan.problem.windows;
  Ring ring(plan.weights);
  bool holds_them = false;
  const auto copy = [&](int summed, int tap, int first_column) {
    if (holds_them) return mbarrier_arrive(ring.full());
    mbarrier_arrive_expect_tx(ring.full(), Plan<Tile>::weight_bytes);
    if constexpr (major == Major::k) {
      tma_load(ring.data(), weight, ring.full(), summed, tap, first_column);
    } else {
#pragma unroll
      for (int column = 0; column < Tile::columns; column += Tile::slab_columns) {
        tma_load(ring.data() + column * Tile::chunk * sizeof(bf16), weight, ring.full(),
                 first_column + column, windows.taps() - 1 - tap, summed);
      }
    }
  };
  plan.for_each_tile([&](int /*first_row*/, int first_column) {
#pragma unroll 1
    for (int summed = 0; summed < windows.channels.value(); summed += Tile::chunk) {
#pragma unroll 1
      for (int tap = 0; tap < windows.taps(); ++tap) {
        ring.wait_until_empty();
        copy(summed, tap, first_column);
        ring.advance();
      }
    }
    holds_them = plan.keeps_weights;
  });
}

template <class Tile>
using Sums = float[Tile::blocks][Tile::columns / 2];

template <class Tile>
__device__ void start_from_bias(Sums<Tile>& sums, const Problem& problem, int first_column) {
#pragma unroll
  for (int piece = 0; piece < Tile::columns / 8; ++piece) {
    const int column = first_column + 8 * piece + threadIdx.x % 4 * 2;
    float2 bias = {0, 0};
    if (problem.bias != nullptr && column < problem.columns) {
      bias = __ldg(reinterpret_cast<const float2*>(problem.bias + column));
    }
#pragma unroll
    for (auto& block : sums) {
      block[4 * piece] = block[4 * piece + 2] = bias.x;
      block[4 * piece + 1] = block[4 * piece + 3] = bias.y;
    }
  }
  pin_registers(sums);
}

// Each warp stages and stores its own rows, so the warps need no barrier.
template <class Tile, bool relu>
__device__ void store(const Sums<Tile>& sums, const TensorMap& result, int warp, int first_row,
                      int first_column) {
  using Slab = typename Tile::Slab;
  constexpr int slab_bytes = Plan<Tile>::warp_rows * Slab::pitch;
  constexpr int pack_pieces = Tile::slab_columns / 16;
  const int lane = threadIdx.x % 32;
  char* staged =
      shared_memory<char>() + header_bytes + warp * (Plan<Tile>::staged_bytes / Tile::warps);
  const uint32_t own = swizzled(Slab::swizzle, lane % 16 * Slab::pitch + lane / 16 * 16);
  tma_store_wait<0>();
  __syncwarp();
#pragma unroll
  for (int piece = 0; piece < Tile::columns / 16; ++piece) {
#pragma unroll
    for (int block = 0; block < Tile::blocks; ++block) {
      uint32_t packed[4];
#pragma unroll
      for (int pair = 0; pair < 4; ++pair) {
        const float* sum = &sums[block][8 * piece + 2 * pair];
        packed[pair] = relu ? pack_rectified_bf16x2(sum[0], sum[1]) : pack_bf16x2(sum[0], sum[1]);
      }
      stmatrix_x4(staged + piece / pack_pieces * slab_bytes + block * 16 * Slab::pitch +
                      (own ^ piece % pack_pieces * 32),
                  packed);
    }
  }
  fence_proxy_async();
  __syncwarp();
  if (lane != 0) return;
#pragma unroll
  for (int slab = 0; slab < Tile::columns / Tile::slab_columns; ++slab) {
    tma_store(result, staged + slab * slab_bytes, first_column + slab * Tile::slab_columns,
              first_row);
  }
  tma_store_commit();
}

template <Major major, class Tile>
__device__ void multiply_tiles(const Plan<Tile>& plan, const TensorMap& result, int warp) {
  const Problem& problem = plan.problem;
  const WindowMatrix& windows = problem.windows;
  const int lane = threadIdx.x % 32;
  Ring patches(plan.patches);
  Ring weights(plan.weights);
  Accumulator<Tile, Tile::chunk, major> accumulator;

  plan.for_each_tile([&](int first_row, int first_column) {
    start_from_bias<Tile>(accumulator.sums, problem, first_column);
    const int start = patch_start(windows, first_row, 0);
    const int warp_row = first_row + warp * Plan<Tile>::warp_rows;
    Window own[Tile::blocks];
#pragma unroll
    for (int block = 0; block < Tile::blocks; ++block) {
      own[block] = Window(windows, warp_row + 16 * block + lane % 16, start);
    }

#pragma unroll 1
    for (int channel = 0; channel < windows.channels.value(); channel += Tile::chunk) {
      patches.wait_until_full();
#pragma unroll 1
      for (int index = 0; index < windows.taps(); ++index) {
        const auto [y, x] = windows.across.taps.divide(index);
        const Tap tap = Tap::at<Tile::chunk>(windows, y, x, lane / 16 * 8);
        uint32_t rows[Tile::blocks];
#pragma unroll
        for (int block = 0; block < Tile::blocks; ++block) {
          rows[block] = own[block].template locate<Tile::chunk>(tap, patches.offset());
        }
        weights.wait_until_full();
        accumulator.multiply_stage(
            weights, channel == 0 && index == 0, [&](auto& fragment, int slice, int block) {
              ldmatrix_x4(fragment, shared_memory<char>() + (rows[block] ^ 32 * slice));
            });
      }
      patches.advance();
      patches.release_previous();
    }
    accumulator.finish(weights);
    if (major == Major::k && problem.relu) {
      store<Tile, true>(accumulator.sums, result, warp, warp_row, first_column);
    } else {
      store<Tile, false>(accumulator.sums, result, warp, warp_row, first_column);
    }
  });
  tma_store_wait<0>();
}

template <Major major, class Tile>
__global__ void __launch_bounds__(Tile::threads, 1)
    wgmma_data_kernel(const __grid_constant__ Maps maps, const __grid_constant__ Plan<Tile> plan) {
  plan.patches.initialise(1, Tile::warps);
  plan.weights.initialise(1, Tile::warps);
  start_block();
  const int warp = warp_index();
  if (warp < Tile::warps) {
    setmaxnreg_increase<Tile::multiplier_registers>();
    multiply_tiles<major>(plan, maps.result, warp);
  } else {
    setmaxnreg_decrease<Tile::copier_registers>();
    if (threadIdx.x == 32 * Tile::warps) copy_patches(plan, maps.source);
    if (threadIdx.x == 32 * (Tile::warps + 1)) copy_weights<major>(plan, maps.weight);
  }
}

template <Major major, class Tile>
void run(const Plan<Tile>& plan, const Context& context) {
  const Problem& problem = plan.problem;
  const ConvShape& shape = problem.shape;
  constexpr int box_channels = major == Major::k ? Tile::chunk : Tile::slab_columns;
  const Maps maps{
      plan.patch.map(problem.source, problem.windows),
      tiled_tensor_map(problem.weight, DType::bf16,
                       {{shape.channels, 1, box_channels},
                        {shape.taps(), shape.channels, 1},
                        {shape.filters, shape.taps() * shape.channels,
                         major == Major::k ? Tile::columns : Tile::chunk}},
                       SharedRows<box_channels>::swizzle),
      tiled_tensor_map(problem.result, DType::bf16,
                       {{problem.columns, 1, Tile::slab_columns},
                        {problem.windows.rows(), problem.columns, Plan<Tile>::warp_rows}},
                       Tile::Slab::swizzle)};
  const int blocks = std::min(plan.tiles, context.device.info().multiprocessors);
  launch(context, wgmma_data_kernel<major, Tile>,
         {dim3(blocks), Tile::threads, static_cast<size_t>(plan.patches.end())}, maps, plan);
}

Problem problem_of(const ConvForward& conv) {
  return {conv.shape, input_windows(conv.shape), conv.shape.filters, conv.x, conv.weight,
          conv.y,     as<float>(conv.bias),      conv.relu};
}

Problem problem_of(const ConvBackwardData& conv) {
  return {conv.shape, phase_of(conv.shape, 0, 0).dy, conv.shape.channels, conv.dy, conv.weight,
          conv.dx};
}

// Calls `use(plan)` if the tile fits, and says whether it did.
template <class Tile, class Use>
bool try_tile(const Problem& problem, const DeviceInfo& device, Use use) {
  const std::optional<Plan<Tile>> plan = Plan<Tile>::make(problem, device);
  if (plan) use(*plan);
  return plan.has_value();
}

struct ByShape {
  template <int chunk, class Use>
  static bool with_chunk(const Problem& problem, const DeviceInfo& device, Use use) {
    using Medium = WgmmaTile<4, chunk == 32 ? 2 : 1, 64, chunk>;
    return (problem.columns > 64 && try_tile<WgmmaTile<4, 1, 128, chunk>>(problem, device, use)) ||
           (problem.columns > 32 && try_tile<Medium>(problem, device, use)) ||
           try_tile<WgmmaTile<3, 2, 32, chunk>>(problem, device, use);
  }

  template <class Use>
  static bool with_plan(const Problem& problem, const DeviceInfo& device, Use use) {
    return (takes_wide_chunks(problem.windows.channels.value()) &&
            with_chunk<64>(problem, device, use)) ||
           with_chunk<32>(problem, device, use);
  }
};

template <class Kernel, Major major, class Choice = ByShape>
Variant<Kernel> wgmma_variant(std::string_view name = "wgmma") {
  return {.name = name,
          .rung = Rung::wgmma,
          .supports =
              [](const Kernel& conv, const DeviceInfo& device) {
                // The phases of a strided data gradient interleave, which TMA cannot store.
                const ConvWindow& window = conv.shape.window;
                if (major == Major::mn && window.stride_y * window.stride_x > 1) return false;
                const Problem problem = problem_of(conv);
                return moves_in_chunks(conv.shape, conv.dtype) &&
                       Window::can_describe(problem.windows) &&
                       Choice::with_plan(problem, device, [](const auto&) {});
              },
          .run =
              [](const Kernel& conv, const Context& context) {
                Choice::with_plan(problem_of(conv), context.device.info(),
                                  [&](const auto& plan) { run<major>(plan, context); });
              }};
}

const Registration registration{wgmma_variant<ConvForward, Major::k>(),
                                wgmma_variant<ConvBackwardData, Major::mn>()};

}  // namespace
}  // namespace paraph
