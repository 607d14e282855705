// Bias and ReLU on a ColumnGrid: a thread keeps the biases or their gradients for one pack of
// channels in registers, and streams rows through them. Bound by memory.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/device/column_variants.cuh"

namespace paraph {
namespace {

constexpr int resident_blocks = 3;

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

const Registration registration{
    column_variant(forward_kernel<bf16>, forward_kernel<float>, resident_blocks),
    bias_gradient_variant(backward_kernel<bf16>, backward_kernel<float>, resident_blocks)};

}  // namespace
}  // namespace paraph
