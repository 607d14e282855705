// One-channel convolution on tensor cores, which frees enough issue slots to keep up with memory.
// A warp takes 16 pixels at a time, and 16 taps and 32 filters to a step of four mma.
//
// A product does not care how its indices are numbered, as long as both factors agree. Filters are
// numbered so that those which the mma layout gives one lane are neighbours in memory, and y and dy
// go between global memory and registers with no exchange among lanes.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/conv/one_channel.cuh"

namespace paraph::one_channel {
namespace {

constexpr int tile = 16;
constexpr int filter_tiles = block_filters / 8;
// A lane holds two rows of a tile of A, 8 apart, and this many of the 16 indices that are summed.
constexpr int lane_depth = 4;

// A warp is 8 groups of 4 members. The group picks a row of A or a column of B.
struct Lane {
  int group;
  int member;

  __device__ explicit Lane(int lane) : group(lane / 4), member(lane % 4) {}
};

// A tile of A from the staged input, where a value lies at its row's offset plus its column's.
__device__ void gather_tile(uint32_t (&a)[4], const int (&rows)[2],
                            const int (&columns)[lane_depth]) {
  const auto* input = shared_memory<bf16>();
#pragma unroll
  for (int part = 0; part < 4; ++part) {
    const bf16* row = input + rows[part % 2];
    const int column = part / 2 * 2;
    a[part] = row[columns[column]].bits | uint32_t{row[columns[column + 1]].bits} << 16;
  }
}

// One step of 16 taps, as each lane will load it. Member m has taps 4m to 4m + 3.
struct alignas(16) TapStep {
  bf16 weights[filter_tiles][warp_lanes][lane_depth];
  int offsets[tile];
};

PARAPH_HD int tap_steps(const ConvShape& shape) { return ceil_div(shape.taps(), tile); }

// Column c of filter tile t is filter c / 2 * 8 + 2t + c % 2, which leaves member m with the
// eight filters from 8m on.
__device__ void stage_steps(const ConvForward& conv, const Bands& bands, TapStep* steps) {
  const int taps = conv.shape.taps();
  const Lane lane(threadIdx.x);
  for (int part = threadIdx.y; part < tap_steps(conv.shape) * filter_tiles; part += column_warps) {
    const int step = part / filter_tiles;
    const int filter_tile = part % filter_tiles;
    const int filter =
        blockIdx.y * block_filters + lane.group / 2 * 8 + 2 * filter_tile + lane.group % 2;
#pragma unroll
    for (int depth = 0; depth < lane_depth; ++depth) {
      const int tap = step * tile + lane.member * lane_depth + depth;
      const bool exists = filter < conv.shape.filters && tap < taps;
      steps[step].weights[filter_tile][threadIdx.x][depth] =
          exists ? as<bf16>(conv.weight)[filter * taps + tap] : bf16{};
    }
  }
  for (int tap = thread_in_block(); tap < tap_steps(conv.shape) * tile; tap += column_threads) {
    steps[tap / tile].offsets[tap % tile] = bands.tap_offset(tap);
  }
}

// y[pixel][filter] = input[pixel][tap] * weight[tap][filter]
__global__ void __launch_bounds__(column_threads, 4) forward_kernel(ConvForward conv, Bands bands) {
  const Lane lane(threadIdx.x);
  const Band band = bands[blockIdx.x];
  auto* steps = reinterpret_cast<TapStep*>(shared_memory<char>() + bands.shared_bytes());
  const int filter = blockIdx.y * block_filters + lane.member * pack_size<bf16>;
  const bool has_filters = filter < conv.shape.filters;
  float bias[pack_size<bf16>] = {};
  if (conv.bias && has_filters) load_floats(bias, conv.bias, filter);
  stage_steps(conv, bands, steps);
  bands.stage(band, as<bf16>(conv.x), shared_memory<bf16>());
  __syncthreads();

  for (int first = threadIdx.y * tile; first < band.pixels; first += column_warps * tile) {
    const int pixels[2] = {first + lane.group, first + lane.group + 8};
    const int corners[2] = {bands.pixel_offset(band, pixels[0]),
                            bands.pixel_offset(band, pixels[1])};
    float sums[filter_tiles][4];
#pragma unroll
    for (int value = 0; value < filter_tiles * 4; ++value) {
      sums[value / 4][value % 4] = bias[value / 4 * 2 + value % 2];
    }
#pragma unroll 1
    for (int step = 0; step < tap_steps(conv.shape); ++step) {
      const int4 taps = reinterpret_cast<const int4*>(steps[step].offsets)[lane.member];
      uint32_t a[4];
      gather_tile(a, corners, {taps.x, taps.y, taps.z, taps.w});
#pragma unroll
      for (int part = 0; part < filter_tiles; ++part) {
        const uint2 b = *reinterpret_cast<const uint2*>(steps[step].weights[part][threadIdx.x]);
        mma_m16n8k16(sums[part], a, b.x, b.y);
      }
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const auto y = Pack<bf16>::of([&](int index) {
        const float value = sums[index / 2][2 * half + index % 2];
        return conv.relu ? rectify(value) : value;
      });
      if (has_filters && pixels[half] < band.pixels) {
        store_pack(conv.y, (band.first_pixel + pixels[half]) * conv.shape.filters + filter, y);
      }
    }
  }
}

// Columns of sums are [layer][strip][lane][tap tile][filter tile][4]. Column c of filter tile t is
// filter 4c + t, so a group loads four neighbouring filters of dy.
struct FragmentLayout {
  int tap_tiles;
  int strips;

  __device__ WeightPlace place(int column) const {
    const int thread = column / (4 * filter_tiles * tap_tiles);
    const Lane lane(thread % warp_lanes);
    const int block = thread / warp_lanes;
    const int tap_tile = block / strips * tap_tiles + column / (4 * filter_tiles) % tap_tiles;
    const int tile_column = 2 * lane.member + column % 2;
    return {block % strips * block_filters + tile_column * filter_tiles + column / 4 % filter_tiles,
            tap_tile * tile + lane.group + column / 2 % 2 * 8};
  }
};

// A word of B: one of the four filters, at each of two pixels.
__device__ uint32_t pair_up(uint2 first, uint2 second, int filter) {
  const uint32_t halves = filter % 2 == 0 ? 0x5410 : 0x7632;
  return filter < 2 ? __byte_perm(first.x, second.x, halves)
                    : __byte_perm(first.y, second.y, halves);
}

PARAPH_HD constexpr int weights_resident_blocks(int tap_tiles) { return tap_tiles == 1 ? 3 : 2; }

// dweight[tap][filter] = input[tap][pixel] * dy[pixel][filter]. A warp loads `rounds` tiles of dy
// at once, the first of them before the input is staged, so that the two waits overlap.
template <int tap_tiles, int rounds>
__global__ void __launch_bounds__(column_threads, weights_resident_blocks(tap_tiles))
    weights_kernel(ConvBackwardWeights conv, Bands bands,
                   ColumnSums<StoreWeightGradient<FragmentLayout>> totals) {
  const Lane lane(threadIdx.x);
  // Past the last filter or tap a lane repeats it, and its sums are dropped.
  const int filter = min(static_cast<int>(blockIdx.y) * block_filters + lane.group * filter_tiles,
                         conv.shape.filters - filter_tiles);
  int taps[tap_tiles][2];
#pragma unroll
  for (int part = 0; part < 2 * tap_tiles; ++part) {
    taps[part / 2][part % 2] =
        bands.tap_offset(blockIdx.z * tap_tiles * tile + part * 8 + lane.group);
  }
  float sums[tap_tiles][filter_tiles][4] = {};

  for (int index = blockIdx.x; index < bands.count(); index += gridDim.x) {
    const Band band = bands[index];
    const bf16* band_dy = as<bf16>(conv.dy) + band.first_pixel * conv.shape.filters + filter;
    for (int first = 0; first < band.pixels; first += rounds * column_warps * tile) {
      const auto pixel_at = [&](int round, int depth) -> int {
        return first + (round * column_warps + threadIdx.y) * tile + depth * 4 + lane.member;
      };
      uint2 dy[rounds][lane_depth];
#pragma unroll
      for (int part = 0; part < rounds * lane_depth; ++part) {
        const int pixel = min(pixel_at(part / lane_depth, part % lane_depth), band.pixels - 1);
        dy[part / lane_depth][part % lane_depth] =
            *reinterpret_cast<const uint2*>(band_dy + pixel * conv.shape.filters);
      }
      if (first == 0) {
        bands.stage(band, as<bf16>(conv.x), shared_memory<bf16>());
        __syncthreads();
      }
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        int corners[lane_depth];
#pragma unroll
        for (int depth = 0; depth < lane_depth; ++depth) {
          corners[depth] = bands.pixel_offset(band, pixel_at(round, depth));
          if (pixel_at(round, depth) >= band.pixels) dy[round][depth] = {};
        }
#pragma unroll
        for (int tap_tile = 0; tap_tile < tap_tiles; ++tap_tile) {
          uint32_t a[4];
          gather_tile(a, taps[tap_tile], corners);
#pragma unroll
          for (int part = 0; part < filter_tiles; ++part) {
            mma_m16n8k16(sums[tap_tile][part], a, pair_up(dy[round][0], dy[round][1], part),
                         pair_up(dy[round][2], dy[round][3], part));
          }
        }
      }
    }
    __syncthreads();
  }
  float columns[1][tap_tiles * filter_tiles * 4];
#pragma unroll
  for (int column = 0; column < tap_tiles * filter_tiles * 4; ++column) {
    columns[0][column] = sums[column / 4 / filter_tiles][column / 4 % filter_tiles][column % 4];
  }
  totals.add(columns);
}

constexpr dim3 warps_block(warp_lanes, column_warps);

int strips_of(const ConvShape& shape) { return ceil_div(shape.filters, block_filters); }

// A large window spends on sums the registers that a small one spends on loads in flight.
constexpr int many_tap_tiles = 4;
int tap_tiles_of(const ConvShape& shape) { return shape.taps() <= tile ? 1 : many_tap_tiles; }

Plan plan_forward(const ConvForward& conv, const DeviceInfo& /*device*/) {
  const Bands bands(conv.shape, sizeof(bf16));
  return {bands,
          {dim3(bands.count(), strips_of(conv.shape)), warps_block, 0},
          bands.shared_bytes() + tap_steps(conv.shape) * sizeof(TapStep)};
}

Plan plan_weights(const ConvBackwardWeights& conv, const DeviceInfo& device) {
  const Bands bands(conv.shape, sizeof(bf16));
  const int tap_tiles = tap_tiles_of(conv.shape);
  const dim3 wanted(bands.count(), strips_of(conv.shape),
                    ceil_div(tap_steps(conv.shape), tap_tiles));
  return weights_plan(bands, {resident_grid(wanted, device, weights_resident_blocks(tap_tiles)),
                              warps_block, tap_tiles * tile * block_filters});
}

void forward(const ConvForward& conv, const Context& context) {
  const Plan plan = plan_forward(conv, context.device.info());
  launch(context, forward_kernel, plan.launch_shape(), conv, plan.bands);
}

void weights(const ConvBackwardWeights& conv, const Context& context) {
  const FragmentLayout layout{tap_tiles_of(conv.shape), strips_of(conv.shape)};
  launch_weights(context,
                 layout.tap_tiles == 1 ? weights_kernel<1, 2> : weights_kernel<many_tap_tiles, 2>,
                 conv, plan_weights(conv, context.device.info()), layout);
}

const Registration registration{variant("one_channel_mma", Rung::mma, plan_forward, forward),
                                variant("one_channel_mma", Rung::mma, plan_weights, weights)};

}  // namespace
}  // namespace paraph::one_channel
