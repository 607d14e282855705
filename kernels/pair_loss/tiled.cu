// The pair losses in two or three short launches, all bound by the latency of their loads. First
// one warp a pair finds its distance, and its term too unless that depends on a group: then one
// thread a group follows. Last, one block a row scans the list, a pair to a thread, and gathers
// from those that name the row, so no atomics are needed; one more block adds up the loss.
#include "kernels/device/launch.cuh"
#include "kernels/device/ptx.cuh"
#include "kernels/device/reduce.cuh"
#include "kernels/device/tiled_variant.h"
#include "kernels/pair_loss/terms.h"

namespace paraph {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_lanes;
// A block gathers this many channels of its row, in each lane.
constexpr int lane_channels = 4;
constexpr int block_channels = lane_channels * warp_lanes;

template <class Loss, class T>
__global__ void distances_kernel(Loss op, PairTerm<float>* terms) {
  const int index = blockIdx.x * warps + threadIdx.y;
  if (index >= op.pair_count) return;
  const Pair pair = op.pairs[index];
  const int width = op.shape.channels;
  const Metric metric = op.settings.metric;
  const float powers = warp_sum(sum_of_powers<float>(
      metric, as<T>(op.embeddings) + pair.first * width, as<T>(op.embeddings) + pair.second * width,
      width, threadIdx.x, warp_lanes));
  if (threadIdx.x != 0) return;
  terms[index] = {distance_from_powers(metric, powers), 0, 0};
  if (!op.needs_groups()) score_from(op, terms, index);
}

template <class Loss>
__global__ void groups_kernel(Loss op, PairTerm<float>* terms) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < op.pair_count) score_from(op, terms, index);
}

__device__ void add_losses(const PairLoss& op, const PairTerm<float>* terms) {
  float loss = 0;
#pragma unroll 8
  for (int index = threadIdx.x; index < op.pair_count; index += threads) loss += terms[index].loss;
  loss = sum_across_warps(warp_sum(loss), shared_memory<float>());
  if (threadIdx.x == 0) *as<float>(op.loss) = loss;
}

// The row at the far end of a pair, and how hard it pulls. Pairs of other rows pull with zero.
struct Partner {
  int row;
  float pull;
};

__device__ Partner partner_of(int row, const Pair& pair, float pull) {
  return {pair.first == row ? pair.second : pair.first,
          pair.first == row || pair.second == row ? pull : 0};
}

template <class T>
__device__ void gather_gradient(const PairLoss& op, const PairTerm<float>* terms, int row) {
  const int first_channel = blockIdx.y * block_channels + threadIdx.x % warp_lanes;
  const auto load_row = [&](float(&values)[lane_channels], int from) {
#pragma unroll
    for (int part = 0; part < lane_channels; ++part) {
      const int channel = min(first_channel + part * warp_lanes, op.shape.channels - 1);
      values[part] = as<T>(op.embeddings)[from * op.shape.channels + channel];
    }
  };
  float own[lane_channels];
  load_row(own, row);
  float sums[lane_channels] = {};

  constexpr int depth = 8;
  for (int first = 0; first < op.pair_count; first += depth * threads) {
    Partner partners[depth];
#pragma unroll
    for (int ahead = 0; ahead < depth; ++ahead) {
      const int index = first + ahead * threads + threadIdx.x;
      const int within = min(index, op.pair_count - 1);
      const float pull = terms[within].pull;
      partners[ahead] = partner_of(row, op.pairs[within], index == within ? pull : 0);
    }
#pragma unroll
    for (const Partner& partner : partners) {
      // The whole warp serves each lane that found a partner, lowest first.
      for (unsigned found = __ballot_sync(whole_warp, partner.pull != 0); found != 0;
           found &= found - 1) {
        const int lane = __popc(~found & (found - 1));
        const float pull = __shfl_sync(whole_warp, partner.pull, lane);
        float other[lane_channels];
        load_row(other, __shfl_sync(whole_warp, partner.row, lane));
#pragma unroll
        for (int part = 0; part < lane_channels; ++part) {
          sums[part] += pull * signed_power(op.settings.metric, own[part] - other[part]);
        }
      }
    }
  }
#pragma unroll
  for (int part = 0; part < lane_channels; ++part) {
    const float sum = sum_across_warps(sums[part], shared_memory<float>());
    const int channel = first_channel + part * warp_lanes;
    if (threadIdx.x < warp_lanes && channel < op.shape.channels) {
      as<T>(op.gradient)[row * op.shape.channels + channel] = T(sum);
    }
  }
}

template <class T>
__global__ void __launch_bounds__(threads)
    gather_kernel(PairLoss op, const PairTerm<float>* terms) {
  if (const int row = blockIdx.x; row < op.shape.rows) {
    gather_gradient<T>(op, terms, row);
  } else if (blockIdx.y == 0) {
    add_losses(op, terms);
  }
}

template <class Loss, class T>
void pair_loss(const Loss& op, const Context& context) {
  auto* terms = as<PairTerm<float>>(context.workspace);
  const dim3 pair_blocks(ceil_div(op.pair_count, warps));
  launch(context, distances_kernel<Loss, T>, {pair_blocks, dim3(warp_lanes, warps)}, op, terms);
  if (op.needs_groups()) {
    const dim3 blocks(ceil_div(op.pair_count, warp_lanes));
    launch(context, groups_kernel<Loss>, {blocks, warp_lanes}, op, terms);
  }
  const dim3 row_blocks(op.shape.rows + 1, ceil_div(op.shape.channels, block_channels));
  launch(context, gather_kernel<T>, {row_blocks, threads, threads * sizeof(float)},
         static_cast<const PairLoss&>(op), terms);
}

template <class Loss>
Variant<Loss> variant() {
  auto tiled = tiled_variant(pair_loss<Loss, bf16>, pair_loss<Loss, float>);
  tiled.workspace_bytes = terms_and_sums_bytes;
  return tiled;
}

const Registration registration{variant<ContrastiveLoss>(), variant<TripletLoss>()};

}  // namespace
}  // namespace paraph
