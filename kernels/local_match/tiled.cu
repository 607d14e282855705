// Local matching in shared memory and across warps.
//
// Search: a block takes one row of cells of one side, and stages it and the rows within its reach.
// A lane takes a cell and a warp the moves to one of those rows. Bound by shared memory.
//
// Backward: a warp takes a cell of a sample. Its lanes first look through the pairs, then through
// a pair's moves, and then hold the channels. Pulls are added in the order of `plain`.
#include "kernels/device/launch.cuh"
#include "kernels/device/pack.cuh"
#include "kernels/device/reduce.cuh"
#include "kernels/device/tiled_variant.h"
#include "kernels/local_match/local_match.h"

namespace paraph {
namespace {

constexpr int block_warps = 4;
constexpr int most_channels_a_lane = 4;

struct Candidate {
  float cost;
  int move;  // -1 for none

  // `other` must come later in the order of moves.
  __device__ void offer(Candidate other) {
    if (other.move >= 0 && (move < 0 || other.cost < cost)) *this = other;
  }
};

// An odd number of packs, so that neighbouring cells start in different banks.
PARAPH_HD int staged_cell_size(const MatchShape& shape, int pack) {
  return (shape.channels / pack | 1) * pack;
}

size_t search_shared_bytes(const MatchSearch& op) {
  const MatchShape& shape = op.shape;
  const size_t cell_bytes = staged_cell_size(shape, pack_size_of(op.dtype)) * size_of(op.dtype);
  return shape.width * ((shape.span() + 1) * cell_bytes + shape.span() * sizeof(Candidate));
}

template <class T>
__global__ void search_kernel(MatchSearch op) {
  const MatchShape shape = op.shape;
  const int side = blockIdx.x / shape.height;
  const int row = blockIdx.x % shape.height;
  const int top = row - shape.settings.reach;
  const int packs = shape.channels / pack_size<T>;
  const int cell_size = staged_cell_size(shape, pack_size<T>);
  T* others = shared_memory<T>();
  T* own = others + shape.span() * shape.width * cell_size;
  auto* candidates = reinterpret_cast<Candidate*>(own + shape.width * cell_size);

  const auto stage = [&](T* to, int sample, int from_row, int first, int step) {
    const int from = (sample * shape.height + from_row) * shape.width * shape.channels;
    for (int pack = first; pack < shape.width * packs; pack += step) {
      store_pack(to, pack / packs * cell_size + pack % packs * pack_size<T>,
                 load_pack<T>(op.features, from + pack * pack_size<T>));
    }
  };
  const int warp = threadIdx.y;
  stage(own, op.rows.own(side), row, warp * warp_lanes + threadIdx.x, blockDim.y * warp_lanes);
  if (top + warp >= 0 && top + warp < shape.height) {
    stage(others + warp * shape.width * cell_size, op.rows.other(side), top + warp, threadIdx.x,
          warp_lanes);
  }
  __syncthreads();

  for (int column = threadIdx.x; column < shape.width; column += warp_lanes) {
    Candidate best{0, -1};
    for (int move = warp * shape.span(); move < (warp + 1) * shape.span(); ++move) {
      const int partner = shape.moved(row * shape.width + column, move, side % 2);
      if (partner < 0) continue;
      float cost = 0;
      for (int channel = 0; channel < shape.channels; channel += pack_size<T>) {
        const Pack<T> left = load_pack<T>(own, column * cell_size + channel);
        const Pack<T> right =
            load_pack<T>(others, (partner - top * shape.width) * cell_size + channel);
#pragma unroll
        for (int lane = 0; lane < pack_size<T>; ++lane) {
          cost += half_squared_gap(left[lane], right[lane]);
        }
      }
      best.offer({cost + shape.cost_of_move<float>(move), move});
    }
    candidates[warp * shape.width + column] = best;
  }
  __syncthreads();

  for (int column = threadIdx.x; warp == 0 && column < shape.width; column += warp_lanes) {
    Candidate best{0, -1};
    for (int at = 0; at < shape.span(); ++at) best.offer(candidates[at * shape.width + column]);
    op.winners[blockIdx.x * shape.width + column] = static_cast<uint8_t>(best.move);
    as<float>(op.costs)[blockIdx.x * shape.width + column] = best.cost;
  }
}

template <class T>
__global__ void mean_kernel(MatchMean op) {
  const int pair = blockIdx.x * block_warps + threadIdx.y;
  if (pair >= op.shape.pairs) return;
  const int cells = op.shape.cells();
  float distance = 0;
  for (int side = 2 * pair; side < 2 * pair + 2; ++side) {
    const T* ink = as<T>(op.ink) + op.rows.own(side) * cells;
    float all_ink = 0;
    float sum = 0;
    for (int cell = threadIdx.x; cell < cells; cell += warp_lanes) {
      all_ink += ink[cell];
      sum += ink[cell] * as<float>(op.costs)[side * cells + cell];
    }
    const float share = share_of_ink(warp_sum(all_ink));
    distance += warp_sum(sum) * share;
    if (threadIdx.x == 0) as<float>(op.shares)[side] = share;
  }
  if (threadIdx.x == 0) as<float>(op.distances)[pair] = distance;
}

// Lanes find `weight_of` for each index below `count`. Then the whole warp visits, in order, those
// whose weight is not zero.
template <class WeightOf, class Visit>
__device__ void for_each_weighted(int count, WeightOf weight_of, Visit visit) {
  for (int first = 0; first < count; first += warp_lanes) {
    const int index = first + static_cast<int>(threadIdx.x);
    const float weight = index < count ? weight_of(index) : 0;
    for (unsigned left = __ballot_sync(whole_warp, weight != 0); left != 0; left &= left - 1) {
      const int lane = __ffs(static_cast<int>(left)) - 1;
      visit(first + lane, __shfl_sync(whole_warp, weight, lane));
    }
  }
}

template <class T>
__global__ void backward_kernel(MatchBackward op) {
  const MatchShape shape = op.shape;
  const int index = blockIdx.x * block_warps + threadIdx.y;
  if (index >= shape.samples * shape.cells()) return;
  const int sample = index / shape.cells();
  const int cell = index % shape.cells();
  const auto for_each_channel = [&](auto body) {
#pragma unroll
    for (int slot = 0; slot < most_channels_a_lane; ++slot) {
      const int channel = slot * warp_lanes + static_cast<int>(threadIdx.x);
      if (channel < shape.channels) body(slot, channel);
    }
  };
  const T* own = as<T>(op.features) + index * shape.channels;
  float sums[most_channels_a_lane] = {};
  const auto is_own = [&](int side) { return op.rows.own(side) == sample ? 1.0F : 0.0F; };
  for_each_weighted(2 * shape.pairs, is_own, [&](int side, float /*one*/) {
    const auto pull_along = [&](int move) { return op.mutual_pull<T>(side, cell, move); };
    for_each_weighted(shape.moves(), pull_along, [&](int move, float pull) {
      const int partner = op.rows.other(side) * shape.cells() + shape.moved(cell, move, side % 2);
      const T* other = as<T>(op.features) + partner * shape.channels;
      for_each_channel(
          [&](int slot, int channel) { sums[slot] += pull * (own[channel] - other[channel]); });
    });
  });
  T* gradient = as<T>(op.dfeatures) + index * shape.channels;
  for_each_channel([&](int slot, int channel) { gradient[channel] = T(sums[slot]); });
}

LaunchShape warp_for_each(int count) {
  return {dim3(ceil_div(count, block_warps)), dim3(warp_lanes, block_warps)};
}

template <class T>
void search(const MatchSearch& op, const Context& context) {
  const MatchShape& shape = op.shape;
  launch(context, search_kernel<T>,
         {dim3(2 * shape.pairs * shape.height), dim3(warp_lanes, shape.span()),
          search_shared_bytes(op)},
         op);
}

template <class T>
void mean(const MatchMean& op, const Context& context) {
  launch(context, mean_kernel<T>, warp_for_each(op.shape.pairs), op);
}

template <class T>
void backward(const MatchBackward& op, const Context& context) {
  launch(context, backward_kernel<T>, warp_for_each(op.shape.samples * op.shape.cells()), op);
}

Variant<MatchSearch> search_variant() {
  auto tiled = tiled_variant(search<bf16>, search<float>);
  tiled.supports = [](const MatchSearch& op, const DeviceInfo& device) {
    return op.shape.channels % pack_size_of(op.dtype) == 0 &&
           search_shared_bytes(op) <= device.shared_bytes_per_block;
  };
  return tiled;
}

Variant<MatchBackward> backward_variant() {
  auto tiled = tiled_variant(backward<bf16>, backward<float>);
  tiled.supports = [](const MatchBackward& op, const DeviceInfo& /*device*/) {
    return op.shape.channels <= most_channels_a_lane * warp_lanes;
  };
  return tiled;
}

const Registration registration{search_variant(), tiled_variant(mean<bf16>, mean<float>),
                                backward_variant()};

}  // namespace
}  // namespace paraph
