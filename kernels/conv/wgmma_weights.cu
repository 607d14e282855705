// The weight gradient on Hopper. A block owns some taps of one chunk of channels, a range of
// filters and a share of the pixels, and keeps its sums in registers from first pixel to last. A
// stage holds a run of dy, the patch of x under it (patch.cuh), and a table of the run's windows,
// which the copying warpgroup works out so that the multiplying warps need not. Each of those owns
// 16 channels of one tap. Bound by the tensor cores and shared memory alike at 128 filters, and by
// device memory below that. The partial sums cost a few microseconds more.
#include "kernels/conv/partial_sums.cuh"
#include "kernels/conv/wgmma_pipeline.cuh"
#include "kernels/device/launch.cuh"

namespace paraph {
namespace {

template <class Tile>
struct Plan {
  static_assert(Tile::blocks == 1);
  static constexpr int depth = warpgroup_threads;  // pixels a stage
  static constexpr int slices = depth / 16;
  static constexpr int dy_bytes = depth * Tile::columns * sizeof(bf16);

  // A lane reads one row of every slice, so those lie together.
  struct alignas(16) TableRow {
    Window of_slice[slices];
  };
  static constexpr int table_bytes = 1024;  // more than it needs, to keep the patch aligned
  static constexpr int patch_offset = dy_bytes + table_bytes;

  WindowMatrix windows;
  int filters;
  Patch<Tile::chunk> patch;
  RingLayout ring;
  int tiles_a_chunk;
  int splits;

  // Within a chunk, a tile's rows count taps and then channels.
  PARAPH_HD static TapRows tap_rows(const WindowMatrix& windows, int tile) {
    const int entries_a_row = windows.across.taps.value() * Tile::chunk;
    return {tile * Tile::rows / entries_a_row,
            std::min(((tile + 1) * Tile::rows - 1) / entries_a_row, windows.down.taps.value() - 1)};
  }

  static bool suits(const ConvShape& shape) { return is_worth_trying(Tile::chunk, shape.channels); }

  int stages() const { return ring.stages; }

  // Empty if the patches of this shape do not fit.
  static std::optional<Plan> make(const ConvShape& shape, const DeviceInfo& device, int stages) {
    const WindowMatrix windows = input_windows(shape);
    const int tiles_a_chunk = ceil_div(shape.taps() * Tile::chunk, Tile::rows);
    int pixels = 0;
    for (int tile = 0; tile < tiles_a_chunk; ++tile) {
      pixels = std::max(pixels, longest_patch(windows, depth, tap_rows(windows, tile)));
    }
    const Patch<Tile::chunk> patch(pixels);
    const int stage_bytes = patch_offset + patch.bytes();
    const int room = static_cast<int>(device.shared_bytes_per_block) - header_bytes;
    const RingLayout ring{0, header_bytes, stage_bytes, std::min({room / stage_bytes, stages, 8})};
    if (ring.stages < 2) return std::nullopt;

    Plan plan{windows, shape.filters, patch, ring, tiles_a_chunk, 1};
    const dim3 grid = plan.grid();
    plan.splits = std::clamp(device.multiprocessors / static_cast<int>(grid.x * grid.y), 1,
                             ceil_div(windows.rows(), depth));
    return plan;
  }

  dim3 grid() const {
    return dim3(ceil_div(windows.channels.value(), Tile::chunk) * tiles_a_chunk,
                ceil_div(filters, Tile::columns), splits);
  }

  __device__ int tile() const { return blockIdx.x % tiles_a_chunk; }
  __device__ int first_channel() const { return blockIdx.x / tiles_a_chunk * Tile::chunk; }
  __device__ static int first_filter() { return blockIdx.y * Tile::columns; }
  __device__ Stretch steps() const {
    return stretch_of(ceil_div(windows.rows(), depth), blockIdx.z, splits);
  }
  __device__ static TableRow* table(const Ring& stage) {
    return reinterpret_cast<TableRow*>(stage.data() + dy_bytes);
  }
};

struct Maps {
  TensorMap x;
  TensorMap dy;
};

// One thread for each `pixel` of a stage. Two of them, in different warps, also start the copies.
template <class Tile>
__device__ void fill_stages(const Plan<Tile>& plan, const Maps& maps, int pixel) {
  constexpr int depth = Plan<Tile>::depth;
  const int first_tap_row = plan.tap_rows(plan.windows, plan.tile()).first;
  const int first_channel = plan.first_channel();
  const Stretch steps = plan.steps();
  Ring ring(plan.ring);
#pragma unroll 1
  for (int step = steps.first; step < steps.first + steps.count; ++step, ring.advance()) {
    const int start = patch_start(plan.windows, step * depth, first_tap_row);
    const Window window(plan.windows, step * depth + pixel, start);
    ring.wait_until_empty();
    plan.table(ring)[pixel % 16].of_slice[pixel / 16] = window;
    if (pixel == 0) {
      mbarrier_arrive_expect_tx(ring.full(), plan.patch.bytes());
      plan.patch.load(ring.data() + plan.patch_offset, maps.x, ring.full(), first_channel, start);
    } else if (pixel == 32) {
      mbarrier_arrive_expect_tx(ring.full(), plan.dy_bytes);
#pragma unroll
      for (int column = 0; column < Tile::columns; column += Tile::slab_columns) {
        tma_load(ring.data() + column * depth * sizeof(bf16), maps.dy, ring.full(),
                 plan.first_filter() + column, step * depth);
      }
    } else {
      mbarrier_arrive(ring.full());
    }
  }
}

// The first of the 16 channels that a warp owns. The last tile's last warps may be beyond the taps.
struct Entry {
  int tap;
  int channel;  // within the chunk
};

template <class Tile>
__device__ void store(const float (&sums)[Tile::columns / 2], const Plan<Tile>& plan, Entry entry,
                      const PartialSums& partial) {
  if (entry.tap >= plan.windows.taps()) return;
  const int channels = plan.windows.channels.value();
  const int channel = plan.first_channel() + entry.channel + threadIdx.x % 32 / 4;
  const int filter = plan.first_filter() + threadIdx.x % 4 * 2;
  float* const first = partial.of_split(blockIdx.z) + entry.tap * channels + channel;
#pragma unroll
  for (int index = 0; index < Tile::columns / 2; ++index) {
    const int down = index / 2 % 2 * 8;
    const int across = index / 4 * 8 + index % 2;
    if (channel + down < channels && filter + across < plan.filters) {
      first[(filter + across) * partial.filter_size + down] = sums[index];
    }
  }
}

template <class Tile>
__device__ void multiply_stages(const Plan<Tile>& plan, const PartialSums& partial, int warp) {
  const WindowMatrix& windows = plan.windows;
  const int lane = threadIdx.x % 32;
  const int row = plan.tile() * Tile::rows + 16 * warp;
  const Entry entry{row / Tile::chunk, row % Tile::chunk};
  Tap tap = Tap::at<Tile::chunk>(windows, min(entry.tap, windows.taps() - 1));
  tap.offset += (entry.channel + lane / 8 % 2 * 8) * sizeof(bf16);

  Accumulator<Tile, Plan<Tile>::depth, Major::mn> accumulator{};
  pin_registers(accumulator.sums);
  Ring ring(plan.ring);
  const int steps = plan.steps().count;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    ring.wait_until_full();
    const auto own = plan.table(ring)[lane / 16 * 8 + lane % 8];
    const int patch = ring.offset() + plan.patch_offset;
    accumulator.multiply_stage(ring, step == 0, [&](auto& fragment, int slice, int /*block*/) {
      const uint32_t pixel = own.of_slice[slice].template locate<Tile::chunk>(tap, patch);
      ldmatrix_x4_trans(fragment, shared_memory<char>() + pixel);
    });
  }
  accumulator.finish(ring);
  store(accumulator.sums[0], plan, entry, partial);
}

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, 1)
    wgmma_weights_kernel(const __grid_constant__ Maps maps, const __grid_constant__ Plan<Tile> plan,
                         const __grid_constant__ PartialSums partial) {
  plan.ring.initialise(plan.depth, Tile::warps);
  start_block();
  const int warp = warp_index();
  if (warp < Tile::warps) {
    setmaxnreg_increase<Tile::multiplier_registers>();
    multiply_stages(plan, partial, warp);
  } else {
    setmaxnreg_decrease<Tile::copier_registers>();
    fill_stages(plan, maps, threadIdx.x % warpgroup_threads);
  }
}

template <class Tile>
void launch_plan(const Plan<Tile>& plan, const ConvBackwardWeights& conv, const Context& context) {
  const Maps maps{plan.patch.map(conv.x, plan.windows),
                  tiled_tensor_map(conv.dy, DType::bf16,
                                   {{plan.filters, 1, Tile::slab_columns},
                                    {plan.windows.rows(), plan.filters, plan.depth}},
                                   Tile::Slab::swizzle)};
  const PartialSums partial(conv.shape, plan.splits, context.workspace);
  launch(context, wgmma_weights_kernel<Tile>,
         {plan.grid(), Tile::threads, static_cast<size_t>(plan.ring.end())}, maps, plan, partial);
  add_up(partial, as<float>(conv.dweight), context);
}

// The tiles divide a 3x3 window well: a third of it at 64 channels, and all of it at 32.
using Wide = WgmmaTile<3, 1, 128, 64>;
using Narrow = WgmmaTile<5, 1, 64, 32>;

// The first plan that fits, in the order in which they measure.
struct ByShape {
  template <class Use>
  static bool with_plan(const ConvShape& shape, const DeviceInfo& device, Use use,
                        int stages = most_stages) {
    const bool is_wide = shape.channels > 32 && shape.filters > 64;
    return (is_wide && try_plan<Plan<Wide>>(shape, device, stages, use)) ||
           try_plan<Plan<Narrow>>(shape, device, stages, use);
  }
};

template <class Choice>
bool supports(const ConvBackwardWeights& conv, const DeviceInfo& device) {
  // With fewer taps most of a tile is empty, and `mma` is faster.
  constexpr int fewest_taps = 3;
  return moves_in_chunks(conv.shape, conv.dtype) && conv.shape.taps() >= fewest_taps &&
         Window::can_describe(input_windows(conv.shape)) &&
         Choice::with_plan(conv.shape, device, [](const auto&) {});
}

template <class Choice>
size_t workspace_bytes(const ConvBackwardWeights& conv, const DeviceInfo& device) {
  int splits = 0;
  Choice::with_plan(conv.shape, device, [&](const auto& plan) { splits = plan.splits; });
  return PartialSums(conv.shape, splits, nullptr).bytes();
}

template <class Choice>
void run(const ConvBackwardWeights& conv, const Context& context) {
  Choice::with_plan(conv.shape, context.device.info(),
                    [&](const auto& plan) { launch_plan(plan, conv, context); });
}

template <class Choice>
Variant<ConvBackwardWeights> wgmma_variant() {
  return {.name = "wgmma",
          .rung = Rung::wgmma,
          .supports = supports<Choice>,
          .workspace_bytes = workspace_bytes<Choice>,
          .run = run<Choice>};
}

template <class... Choices>
Registration register_with() {
  return Registration{wgmma_variant<ByShape>(),
                      on_request(wgmma_variant<Choices>(), Choices::suffix())...};
}

const Registration registration = register_with<OneTile<Plan, Wide>, OneTile<Plan, Narrow>,
                                                ShortRing<ByShape, 2>, ShortRing<ByShape, 3>>();

}  // namespace
}  // namespace paraph
