// Residual attention on a ColumnGrid: a thread keeps the biases and their gradients for one pack of
// channels in registers, and streams rows through them. Bound by memory.
#include "kernels/attend/attend.h"
#include "kernels/device/column_variants.cuh"
#include "kernels/sigmoid/sigmoid.h"

namespace paraph {
namespace {

constexpr int resident_blocks = 2;

template <class T>
class Masks {
 public:
  __device__ explicit Masks(const void* bias) : are_logits_(bias != nullptr) {
    if (are_logits_) load_floats(bias_, bias, first_channel<T>());
  }

  __device__ float operator()(const Pack<T>& given, int lane) const {
    return are_logits_ ? logistic(given[lane] + bias_[lane]) : given[lane];
  }

 private:
  bool are_logits_;
  float bias_[pack_size<T>] = {};
};

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    forward_kernel(AttendForward op) {
  const Masks<T> mask_of(op.bias);
  for_each_pack<T>(op.shape, LoadPair<T>{op.x, op.mask}, [&](int index, const PackPair<T>& pair) {
    const auto y = Pack<T>::of(
        [&](int lane) { return attended(pair.first[lane], mask_of(pair.second, lane)); });
    store_pack(op.y, index, y);
  });
}

template <class T>
struct BackwardInputs {
  Pack<T> dy;
  Pack<T> x;
  Pack<T> mask;
};

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks)
    backward_kernel(AttendBackward op, ColumnSums<StoreTotal> dbias) {
  const Masks<T> mask_of(op.bias);
  float sums[1][pack_size<T>] = {};
  const auto load = [&](int index) {
    return BackwardInputs<T>{load_pack<T>(op.dy, index), load_pack<T>(op.x, index),
                             load_pack<T>(op.mask, index)};
  };
  for_each_pack<T>(op.shape, load, [&](int index, const BackwardInputs<T>& in) {
    float masks[pack_size<T>];
    const auto dx = Pack<T>::of([&](int lane) {
      masks[lane] = mask_of(in.mask, lane);
      return attended(in.dy[lane], masks[lane]);
    });
    const auto dmask = Pack<T>::of([&](int lane) {
      float gradient = in.dy[lane] * in.x[lane];
      if (op.bias) gradient = logistic_gradient(gradient, masks[lane]);
      sums[0][lane] += gradient;
      return gradient;
    });
    store_pack(op.dx, index, dx);
    store_pack(op.dmask, index, dmask);
  });
  dbias.add(sums);
}

const Registration registration{
    column_variant(forward_kernel<bf16>, forward_kernel<float>, resident_blocks),
    bias_gradient_variant(backward_kernel<bf16>, backward_kernel<float>, resident_blocks)};

}  // namespace
}  // namespace paraph
