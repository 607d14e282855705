// The forward pass and the data gradient on Hopper. One block stays on each multiprocessor and
// takes tiles of pixels x columns in turn. One thread copies patches (patch.cuh) and another the
// weights, tap by tap; the multiplying warps each own a run of pixels, and leave their results in
// shared memory for TMA to store while they start on the next tile. Bound by the tensor cores from
// 128 columns on; below that by shared memory, which every wgmma reads both operands from, or by
// device memory.
#include "kernels/conv/relu_pass.h"
#include "kernels/conv/wgmma_data_plan.cuh"
#include "kernels/conv/wgmma_masked_store.cuh"
#include "kernels/device/launch.cuh"

namespace paraph::wgmma_data {
namespace {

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
  const auto copy = [&](int summed, int tap, int first_column) {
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
  bool is_done = false;
  plan.for_each_tile([&](int /*first_row*/, int first_column) {
    if (is_done) return;
#pragma unroll 1
    for (int summed = 0; summed < windows.channels.value(); summed += Tile::chunk) {
#pragma unroll 1
      for (int tap = 0; tap < windows.taps(); ++tap) {
        ring.wait_until_empty();
        copy(summed, tap, first_column);
        ring.advance();
      }
    }
    is_done = !plan.weights.is_refilled;
  });
}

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
  const Staging<Tile> staging(warp);
  tma_store_wait<0>();
  __syncwarp();
  staging.for_each_square(sums, [](char* row, const float* square) {
    uint32_t packed[4];
#pragma unroll
    for (int pair = 0; pair < 4; ++pair) {
      const float* sum = square + 2 * pair;
      packed[pair] = relu ? pack_rectified_bf16x2(sum[0], sum[1]) : pack_bf16x2(sum[0], sum[1]);
    }
    stmatrix_x4(row, packed);
  });
  fence_proxy_async();
  __syncwarp();
  if (threadIdx.x % 32 != 0) return;
#pragma unroll
  for (int slab = 0; slab < Tile::columns / Tile::slab_columns; ++slab) {
    tma_store(result, staging.data + slab * staging.slab_bytes,
              first_column + slab * Tile::slab_columns, first_row);
  }
  tma_store_commit();
}

template <Major major, bool is_masked, class Tile>
__device__ void multiply_tiles(const Plan<Tile>& plan, const TensorMap& result,
                               const ReluMask& mask, int warp) {
  const Problem& problem = plan.problem;
  const WindowMatrix& windows = problem.windows;
  const int lane = threadIdx.x % 32;
  Ring patches(plan.patches);
  Ring weights(plan.weights);
  Accumulator<Tile, Tile::chunk, major> accumulator;
  MaskedStore<Tile> masked(plan, mask, warp);

  plan.for_each_tile([&](int first_row, int first_column) {
    const int warp_row = first_row + warp * Plan<Tile>::warp_rows;
    if constexpr (is_masked) masked.start_tile(warp_row, first_column);
    start_from_bias<Tile>(accumulator.sums, problem, first_column);
    const int start = patch_start(windows, first_row, 0);
    Window own[Tile::blocks];
#pragma unroll
    for (int block = 0; block < Tile::blocks; ++block) {
      own[block] = Window(windows, warp_row + 16 * block + lane % 16, start);
    }

#pragma unroll 1
    for (int channel = 0; channel < windows.channels.value(); channel += Tile::chunk) {
      patches.wait_until_full();
      const int first_pixel = patches.offset() + lane / 16 * 16;
#pragma unroll 1
      for (int tap = 0; tap < windows.taps(); ++tap) {
        uint32_t rows[Tile::blocks];
#pragma unroll
        for (int block = 0; block < Tile::blocks; ++block) {
          rows[block] = own[block].template locate<Tile::chunk>(plan.taps[tap], first_pixel);
        }
        weights.wait_until_full();
        accumulator.multiply_stage(
            weights, channel == 0 && tap == 0, [&](auto& fragment, int slice, int block) {
              ldmatrix_x4(fragment, shared_memory<char>() + (rows[block] ^ 32 * slice));
            });
      }
      patches.advance();
      patches.release_previous();
    }
    accumulator.finish(weights);
    if constexpr (is_masked) {
      masked.finish_tile(accumulator.sums, warp_row, first_column);
    } else if (major == Major::k && problem.relu) {
      store<Tile, true>(accumulator.sums, result, warp, warp_row, first_column);
    } else {
      store<Tile, false>(accumulator.sums, result, warp, warp_row, first_column);
    }
  });
  if constexpr (is_masked) {
    masked.finish_block();
  } else {
    tma_store_wait<0>();
  }
}

template <Major major, bool is_masked, class Tile>
__global__ void __launch_bounds__(Tile::threads, 1)
    wgmma_data_kernel(const __grid_constant__ Maps maps, const __grid_constant__ Plan<Tile> plan,
                      const __grid_constant__ ReluMask mask) {
  plan.patches.initialise(1, Tile::warps);
  plan.weights.initialise(1, Tile::warps);
  start_block();
  const int warp = warp_index();
  if (warp < Tile::warps) {
    setmaxnreg_increase<Tile::multiplier_registers>();
    multiply_tiles<major, is_masked>(plan, maps.result, mask, warp);
  } else {
    setmaxnreg_decrease<Tile::copier_registers>();
    if (threadIdx.x == 32 * Tile::warps) copy_patches(plan, maps.source);
    if (threadIdx.x == 32 * (Tile::warps + 1)) copy_weights<major>(plan, maps.weight);
  }
}

// With a mask they fill whole rows of tiles, so that each keeps to the same columns.
template <class Tile>
int blocks_of(const Plan<Tile>& plan, bool is_masked, const DeviceInfo& device) {
  const int unit = is_masked ? plan.tiles_across.value() : 1;
  return std::min(plan.tiles, std::max(device.multiprocessors / unit, 1) * unit);
}

template <class Tile>
int mask_parts(const Plan<Tile>& plan, const DeviceInfo& device) {
  return blocks_of(plan, true, device) / plan.tiles_across.value() * Tile::warps;
}

template <Major major, bool is_masked, class Tile>
void launch_plan(const Plan<Tile>& plan, const ReluMask& mask, const Context& context) {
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
  const int blocks = blocks_of(plan, is_masked, context.device.info());
  launch(context, wgmma_data_kernel<major, is_masked, Tile>,
         {dim3(blocks), Tile::threads, static_cast<size_t>(plan.patches.end())}, maps, plan, mask);
}

template <class Kernel>
constexpr Major major_of = std::is_same_v<Kernel, ConvForward> ? Major::k : Major::mn;

template <class Kernel, class Choice>
bool supports(const Kernel& conv, const DeviceInfo& device) {
  // The phases of a strided data gradient interleave, and a TMA store writes whole runs of pixels.
  const ConvWindow& window = conv.shape.window;
  if (major_of<Kernel> == Major::mn && window.stride_y * window.stride_x > 1) return false;
  const Problem problem = problem_of(conv);
  return moves_in_chunks(conv.shape, conv.dtype) && Window::can_describe(problem.windows) &&
         Choice::with_plan(problem, device, [](const auto&) {});
}

template <class Choice>
void run(const ConvForward& conv, const Context& context) {
  Choice::with_plan(problem_of(conv), context.device.info(),
                    [&](const auto& plan) { launch_plan<Major::k, false>(plan, {}, context); });
}

template <class Choice>
void run(const ConvBackwardData& conv, const Context& context) {
  const DeviceInfo& device = context.device.info();
  Choice::with_plan(problem_of(conv), device, [&](const auto& plan) {
    if (conv.x == nullptr) return launch_plan<Major::mn, false>(plan, {}, context);
    const ReluMask mask{conv.x, as<float>(context.workspace), mask_parts(plan, device)};
    launch_plan<Major::mn, true>(plan, mask, context);
    mask.add_up(conv, context);
  });
}

template <class Choice>
size_t workspace_bytes(const ConvBackwardData& conv, const DeviceInfo& device) {
  int parts = 0;
  Choice::with_plan(problem_of(conv), device,
                    [&](const auto& plan) { parts = mask_parts(plan, device); });
  return ReluMask::workspace_bytes(conv, parts);
}

template <class Kernel, class Choice = ByShape>
Variant<Kernel> wgmma_variant() {
  Variant<Kernel> variant{.name = "wgmma",
                          .rung = Rung::wgmma,
                          .supports = supports<Kernel, Choice>,
                          .run = KernelFunction<Kernel>{run<Choice>}};
  if constexpr (major_of<Kernel> == Major::mn) variant.workspace_bytes = workspace_bytes<Choice>;
  return variant;
}

// A wgmma kernel is a default only once it has passed on hardware, and the masked one has not.
Variant<ConvBackwardData> masked_variant() {
  auto variant = on_request(wgmma_variant<ConvBackwardData>(), "masked");
  variant.supports = [](const ConvBackwardData& conv, const DeviceInfo& device) {
    return conv.x != nullptr && supports<ConvBackwardData, ByShape>(conv, device);
  };
  return variant;
}

template <class... Choices>
Registration register_with() {
  return Registration{wgmma_variant<ConvForward>(),
                      with_relu_apart(wgmma_variant<ConvBackwardData>()), masked_variant(),
                      on_request(wgmma_variant<ConvForward, Choices>(), Choices::suffix())...,
                      on_request(wgmma_variant<ConvBackwardData, Choices>(), Choices::suffix())...};
}

const Registration registration =
    register_with<OneTile<Plan, Wide<64>>, OneTile<Plan, Wide<32>>, OneTile<Plan, Long>,
                  OneTile<Plan, Medium<64>>, OneTile<Plan, Medium<32>>, OneTile<Plan, Narrow<64>>,
                  OneTile<Plan, Narrow<32>>, ShortRing<ByShape, 3>, ShortRing<ByShape, 5>>();

}  // namespace
}  // namespace paraph::wgmma_data
