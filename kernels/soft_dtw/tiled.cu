// Soft DTW as a wavefront: a block takes a pair, and a thread a row of its table. All threads move
// right together, each one cell behind the thread above, whose last total it reads from shared
// memory. A thread keeps its own step of the first sequence in registers. The second sequence lies
// in shared memory by channel, so a warp reads it with no bank conflict. The barrier after each
// antidiagonal bounds it, and many resident blocks hide that wait.
#include <algorithm>

#include "kernels/device/ptx.cuh"
#include "kernels/device/reduce.cuh"
#include "kernels/device/tiled_variant.h"
#include "kernels/soft_dtw/pair_gradients.cuh"

namespace paraph {
namespace {

constexpr int most_channels = 16;

struct alignas(8) Shares {
  float from_above;
  float from_left;
};

// Odd, so that turning a sequence from steps to channels meets no bank conflict either.
__host__ __device__ int plane_size(int threads) { return threads + 1; }

// One thread's view of its block's table.
class Wavefront {
 public:
  template <class T>
  __device__ Wavefront(SequencePair<T> pair, SoftDtwShape shape) : steps_(shape.steps) {
    const int channels = shape.channels;
#pragma unroll
    for (int channel = 0; channel < most_channels; ++channel) {
      const bool exists = row_ < steps_ && channel < channels;
      own_[channel] = exists ? Wide<T>(pair.first[row_ * channels + channel]) : 0;
    }
    for (int at = row_; at < steps_ * most_channels; at += threads_) {
      const int column = at / most_channels;
      const int channel = at % most_channels;
      second_[channel * plane_ + column] =
          channel < channels ? Wide<T>(pair.second[column * channels + channel]) : 0;
    }
    __syncthreads();
  }

  // Returns the last total to all threads. `shares`, if given, is [2 * steps][threads].
  __device__ float fill(Alignment alignment, Shares* shares) const {
    const auto softness = static_cast<float>(alignment.softness);
    const auto penalty = static_cast<float>(alignment.warp_penalty);
    float diagonal = row_ == 0 ? 0 : unreachable;
    float total = unreachable;
    for (int sum = 0; sum <= last_sum(); ++sum) {
      if (has_cell(sum)) {
        const float above = row_ == 0 ? unreachable : mailbox(sum - 1)[row_ - 1];
        const Arrival<float> arrival = arrive(diagonal, above, total, softness, penalty);
        float cost = 0;
#pragma unroll
        for (int channel = 0; channel < most_channels; ++channel) {
          cost += gap(sum, channel) * gap(sum, channel);
        }
        diagonal = above;
        total = cost + arrival.total;
        mailbox(sum)[row_] = total;
        if (shares != nullptr) {
          shares[sum * threads_ + row_] = {arrival.from_above, arrival.from_left};
        }
      }
      __syncthreads();
    }
    const float last = mailbox(last_sum())[steps_ - 1];
    __syncthreads();
    return last;
  }

  // The wave runs back from the last cell, whose gradient is `seed`. On an antidiagonal each thread
  // has a column to itself, so the second sequence's gradient can be summed in shared memory.
  __device__ void write_gradients(float seed, const Shares* shares, int channels, float* d_first,
                                  float* d_second) const {
    float* sums = second_ + most_channels * plane_;
    for (int channel = 0; channel < most_channels; ++channel) sums[channel * plane_ + row_] = 0;
    __syncthreads();
    float own_sums[most_channels] = {};
    float going_left = row_ == steps_ - 1 ? seed : 0;
    float waiting = 0;  // what goes diagonally waits one antidiagonal, and then goes up
    for (int sum = last_sum(); sum >= 0; --sum) {
      if (has_cell(sum)) {
        const float gradient = going_left + (row_ == steps_ - 1 ? 0 : mailbox(sum + 1)[row_ + 1]);
        const Shares share = shares[sum * threads_ + row_];
        going_left = gradient * share.from_left;
        mailbox(sum)[row_] = gradient * share.from_above + waiting;
        waiting = gradient * (1 - share.from_above - share.from_left);
#pragma unroll
        for (int channel = 0; channel < most_channels; ++channel) {
          const float part = 2 * gradient * gap(sum, channel);
          own_sums[channel] += part;
          sums[channel * plane_ + sum - row_] -= part;
        }
      }
      __syncthreads();
    }
#pragma unroll
    for (int channel = 0; channel < most_channels; ++channel) {
      if (row_ < steps_ && channel < channels)
        d_first[row_ * channels + channel] = own_sums[channel];
    }
    for (int at = row_; at < steps_ * channels; at += threads_) {
      d_second[at] = sums[at % channels * plane_ + at / channels];
    }
  }

 private:
  // `sum` is a cell's row plus its column, which names its antidiagonal.
  __device__ int last_sum() const { return 2 * steps_ - 2; }
  __device__ bool has_cell(int sum) const {
    return row_ < steps_ && sum >= row_ && sum - row_ < steps_;
  }
  __device__ float gap(int sum, int channel) const {
    return own_[channel] - second_[channel * plane_ + sum - row_];
  }
  // Two in turn, so that one barrier an antidiagonal is enough.
  __device__ float* mailbox(int sum) const { return shared_memory<float>() + sum % 2 * plane_; }

  int row_ = static_cast<int>(threadIdx.x);
  int threads_ = static_cast<int>(blockDim.x);
  int plane_ = plane_size(threads_);
  float* second_ = shared_memory<float>() + 2 * plane_;
  int steps_;
  float own_[most_channels];
};

template <class T>
__global__ void forward_kernel(SoftDtwForward op) {
  const SequencePair<T> pair = op.inputs.pair<T>(op.shape, blockIdx.x);
  const float total = Wavefront(pair, op.shape).fill(op.alignment, nullptr);
  if (threadIdx.x > 0) return;
  as<float>(op.distances)[blockIdx.x] = total * distance_per_total(total, op.shape.steps);
}

// A table's shares do not fit in shared memory. Each block has room for one table in the workspace,
// where a thread reads back only what it wrote, and takes pair after pair.
template <class T>
__global__ void backward_kernel(SoftDtwBackward op, float* parts, Shares* all_shares) {
  Shares* shares = all_shares + size_t{2} * op.shape.steps * blockDim.x * blockIdx.x;
  const int64_t size = op.shape.sequence_count();
  for (int index = blockIdx.x; index < op.shape.pairs; index += gridDim.x) {
    const SequencePair<T> pair = op.inputs.pair<T>(op.shape, index);
    const Wavefront wavefront(pair, op.shape);
    const float total = wavefront.fill(op.alignment, shares);
    const float slope = distance_per_total(total, op.shape.steps);
    wavefront.write_gradients(as<float>(op.dy)[index] * slope, shares, op.shape.channels,
                              parts + 2 * size * index, parts + (2 * index + 1) * size);
  }
}

int threads_for(SoftDtwShape shape) { return round_up(shape.steps, warp_lanes); }

int backward_blocks(SoftDtwShape shape, const DeviceInfo& device) {
  return std::min(shape.pairs, 4 * device.multiprocessors);
}

// The two mailboxes, then `sequences` of planes.
LaunchShape launch_shape(SoftDtwShape shape, int blocks, int sequences) {
  const int threads = threads_for(shape);
  return {dim3(blocks), dim3(threads),
          sizeof(float) * (2 + sequences * most_channels) * plane_size(threads)};
}

template <class T>
void forward(const SoftDtwForward& op, const Context& context) {
  launch(context, forward_kernel<T>, launch_shape(op.shape, op.shape.pairs, 1), op);
}

template <class T>
void backward(const SoftDtwBackward& op, const Context& context) {
  float* parts = as<float>(context.workspace);
  void* after_parts = parts + pair_gradient_count(op.shape);
  const int blocks = backward_blocks(op.shape, context.device.info());
  launch(context, backward_kernel<T>, launch_shape(op.shape, blocks, 2), op, parts,
         static_cast<Shares*>(after_parts));
  sum_pair_gradients<T>(op, parts, context);
}

template <class Kernel>
Variant<Kernel> for_few_channels(Variant<Kernel> variant) {
  variant.supports = [](const Kernel& op, const DeviceInfo& /*device*/) {
    return op.shape.channels <= most_channels;
  };
  return variant;
}

Variant<SoftDtwBackward> backward_variant() {
  Variant<SoftDtwBackward> variant = tiled_variant(backward<bf16>, backward<float>);
  variant.workspace_bytes = [](const SoftDtwBackward& op, const DeviceInfo& device) {
    const size_t table = size_t{2} * op.shape.steps * threads_for(op.shape) * sizeof(Shares);
    return pair_gradient_count(op.shape) * sizeof(float) +
           backward_blocks(op.shape, device) * table;
  };
  return variant;
}

const Registration registration{for_few_channels(tiled_variant(forward<bf16>, forward<float>)),
                                for_few_channels(backward_variant())};

}  // namespace
}  // namespace paraph
