// Bias and ReLU on a ColumnGrid: a thread keeps the biases or their gradients for one pack of
// channels in registers, and streams rows through them. Bound by memory.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/device/column_sums.cuh"

namespace paraph {
namespace {

constexpr int resident_blocks = 3;

template <class Kernel>
ColumnGrid grid_of(const Kernel& op, const DeviceInfo& device) {
  return column_grid(op.dtype, op.shape, device, resident_blocks);
}

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    forward_kernel(BiasReluForward op) {
  float bias[pack_size<T>] = {};
  if (op.bias) load_floats(bias, op.bias, first_channel<T>());
  for_each_pack<T>(
      op.shape, [&](int index) { return load_pack<T>(op.x, index); },
      [&](int index, const Pack<T>& x) {
        const auto y = Pack<T>::of([&](int lane) {
          const float value = x[lane] + bias[lane];
          return op.relu ? rectify(value) : value;
        });
        store_pack(op.y, index, y);
      });
}

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    backward_kernel(BiasReluBackward op, ColumnSums<StoreTotal> dbias) {
  float sums[1][pack_size<T>] = {};
  const auto load = [&](int index) {
    return PackPair<T>{load_pack<T>(op.dy, index), op.y ? load_pack<T>(op.y, index) : Pack<T>{}};
  };
  for_each_pack<T>(op.shape, load, [&](int index, const PackPair<T>& pair) {
    const Pack<T>& dy = pair.first;
    const Pack<T>& y = pair.second;
    const auto dx = Pack<T>::of([&](int lane) {
      const float gradient = op.y ? rectify_gradient(dy[lane], y[lane]) : dy[lane];
      sums[0][lane] += gradient;
      return gradient;
    });
    if (op.dx) store_pack(op.dx, index, dx);
  });
  dbias.add(sums);
}

template <class T>
void forward(const BiasReluForward& op, const Context& context) {
  launch(context, forward_kernel<T>, grid_of(op, context.device.info()).launch_shape(), op);
}

template <class T>
void backward(const BiasReluBackward& op, const Context& context) {
  launch_summing(context, backward_kernel<T>, grid_of(op, context.device.info()),
                 StoreTotal{op.dbias}, op);
}

const Registration registration{
    packed_variant(forward<bf16>, forward<float>),
    summing_variant(backward<bf16>, backward<float>, grid_of, StoreTotal::count)};

}  // namespace
}  // namespace paraph
