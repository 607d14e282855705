// A variant for CUDA: just enough blocks to fill the card, whose threads stride over the values.
// Neighbouring threads read neighbouring values, and memory bounds it.
#include "examples/softsign/softsign.h"
#include "kernels/device/launch.cuh"

namespace paraph {
namespace {

template <class T>
__global__ void softsign_kernel(SoftsignForward op) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t at = blockIdx.x * blockDim.x + threadIdx.x; at < op.count; at += threads) {
    as<T>(op.y)[at] = T(softsign_of<float>(as<T>(op.x)[at]));
  }
}

template <class T>
void forward(const SoftsignForward& op, const Context& context) {
  launch(context, softsign_kernel<T>, {dim3(8 * context.device.info().multiprocessors), 256}, op);
}

const Registration registration{Variant<SoftsignForward>{
    .name = "strided", .rung = Rung::tiled, .run = by_dtype(forward<bf16>, forward<float>)}};

}  // namespace
}  // namespace paraph
