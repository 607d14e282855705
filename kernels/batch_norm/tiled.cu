// Batch norm on a ColumnGrid: a thread keeps the constants or the sums of one pack of channels in
// registers, and streams rows through them. All four kernels are bound by memory.
#include "kernels/batch_norm/batch_norm.h"
#include "kernels/batch_norm/tiled_moments.cuh"
#include "kernels/device/column_variants.cuh"

namespace paraph {
namespace {

// Kernels that read two tensors have twice the loads in flight, and need the registers for them.
template <class Kernel>
constexpr int resident_blocks =
    std::is_same_v<Kernel, BatchNormStatistics> || std::is_same_v<Kernel, BatchNormForward> ? 3 : 2;

template <class Kernel>
ColumnGrid grid_of(const Kernel& op, const DeviceInfo& device) {
  return column_grid(op.dtype, op.shape, device, resident_blocks<Kernel>);
}

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks<BatchNormStatistics>)
    statistics_kernel(BatchNormStatistics op, ColumnSums<StoreMoments<T>> totals) {
  MomentSums<T> moments(op.x);
  for_each_pack<T>(
      op.shape, [&](int index) { return load_pack<T>(op.x, index); },
      [&](int /*index*/, const Pack<T>& x) { moments.add(x); });
  totals.add(moments.sums);
}

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks<BatchNormForward>)
    forward_kernel(BatchNormForward op) {
  ChannelNormalizer<float> normalize[pack_size<T>];
  share_channel_constants<T>(normalize, [&](int channel) { return op.of_channel<float>(channel); });
  for_each_pack<T>(
      op.shape, [&](int index) { return load_pack<T>(op.x, index); },
      [&](int index, const Pack<T>& x) {
        const auto kept = op.dropout.from<float>(index);
        store_pack(op.y, index,
                   Pack<T>::of([&](int lane) { return kept(lane, normalize[lane](x[lane])); }));
      });
}

struct StoreWeightGradients {
  static constexpr int count = 2;
  BatchNormBackwardWeights op;

  PARAPH_HD static bool wanted() { return true; }

  __device__ void operator()(int channel, const double (&totals)[count]) const {
    op.store<float>(channel, totals[0], totals[1]);
  }
};

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks<BatchNormBackwardWeights>)
    backward_weights_kernel(BatchNormBackwardWeights op, ColumnSums<StoreWeightGradients> totals) {
  float mean[pack_size<T>];
  load_floats(mean, op.mean, first_channel<T>());
  float sums[StoreWeightGradients::count][pack_size<T>] = {};
  for_each_pack<T>(op.shape, LoadPair<T>{op.dy, op.x}, [&](int index, const PackPair<T>& pair) {
    const Pack<T>& x = pair.second;
    const auto kept = op.dropout.from<float>(index);
    const auto kept_dy = Pack<T>::of([&](int lane) {
      const float dy = kept(lane, pair.first[lane]);
      sums[0][lane] += dy;
      sums[1][lane] += dy * (x[lane] - mean[lane]);
      return dy;
    });
    if (op.kept_dy) store_pack(op.kept_dy, index, kept_dy);
  });
  totals.add(sums);
}

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks<BatchNormBackwardData>)
    backward_data_kernel(BatchNormBackwardData op) {
  ChannelGradient<float> gradient[pack_size<T>];
  share_channel_constants<T>(
      gradient, [&](int channel) { return op.norm.of_channel<float>(channel, op.shape.rows); });
  for_each_pack<T>(op.shape, LoadPair<T>{op.dy, op.x}, [&](int index, const PackPair<T>& pair) {
    const Pack<T>& dy = pair.first;
    const Pack<T>& x = pair.second;
    store_pack(op.dx, index,
               Pack<T>::of([&](int lane) { return gradient[lane](dy[lane], x[lane]); }));
  });
}

template <class T>
void statistics(const BatchNormStatistics& op, const Context& context) {
  launch_summing(context, statistics_kernel<T>, grid_of(op, context.device.info()),
                 StoreMoments<T>{as<T>(op.x), op.shape.rows, op.moments}, op);
}

template <class T>
void backward_weights(const BatchNormBackwardWeights& op, const Context& context) {
  launch_summing(context, backward_weights_kernel<T>, grid_of(op, context.device.info()),
                 StoreWeightGradients{op}, op);
}

const Registration registration{
    summing_variant(statistics<bf16>, statistics<float>, grid_of, StoreMoments<float>::count),
    column_variant(forward_kernel<bf16>, forward_kernel<float>, resident_blocks<BatchNormForward>),
    summing_variant(backward_weights<bf16>, backward_weights<float>, grid_of,
                    StoreWeightGradients::count),
    column_variant(backward_data_kernel<bf16>, backward_data_kernel<float>,
                   resident_blocks<BatchNormBackwardData>)};

}  // namespace
}  // namespace paraph
