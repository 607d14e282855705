// Scaling to unit length with one warp a row. Embeddings are small, so the launch itself bounds it.
#include "kernels/device/launch.cuh"
#include "kernels/device/reduce.cuh"
#include "kernels/device/tiled_variant.h"
#include "kernels/unit_length/unit_length.h"

namespace paraph {
namespace {

constexpr int block_rows = 4;

template <class T>
__global__ void forward_kernel(UnitLengthForward op) {
  const int row = blockIdx.x * block_rows + threadIdx.y;
  if (row >= op.shape.rows) return;
  const int first = row * op.shape.channels + threadIdx.x;
  const int end = (row + 1) * op.shape.channels;
  const T* x = as<T>(op.x);
  float squares = 0;
#pragma unroll 4
  for (int index = first; index < end; index += warp_lanes) squares += x[index] * x[index];
  const float inverse = inverse_length(warp_sum(squares));
  for (int index = first; index < end; index += warp_lanes) {
    as<T>(op.y)[index] = T(x[index] * inverse);
  }
}

template <class T>
__global__ void backward_kernel(UnitLengthBackward op) {
  const int row = blockIdx.x * block_rows + threadIdx.y;
  if (row >= op.shape.rows) return;
  const int first = row * op.shape.channels + threadIdx.x;
  const int end = (row + 1) * op.shape.channels;
  const T* x = as<T>(op.x);
  const T* dy = as<T>(op.dy);
  float squares = 0;
  float along = 0;
#pragma unroll 4
  for (int index = first; index < end; index += warp_lanes) {
    squares += x[index] * x[index];
    along += x[index] * dy[index];
  }
  const float inverse = inverse_length(warp_sum(squares));
  along = warp_sum(along);
  for (int index = first; index < end; index += warp_lanes) {
    as<T>(op.dx)[index] = T(unit_length_gradient<float>(dy[index], x[index], inverse, along));
  }
}

LaunchShape warp_for_each_row(Columns shape) {
  return {dim3(ceil_div(shape.rows, block_rows)), dim3(warp_lanes, block_rows)};
}

template <class T>
void forward(const UnitLengthForward& op, const Context& context) {
  launch(context, forward_kernel<T>, warp_for_each_row(op.shape), op);
}

template <class T>
void backward(const UnitLengthBackward& op, const Context& context) {
  launch(context, backward_kernel<T>, warp_for_each_row(op.shape), op);
}

const Registration registration{tiled_variant(forward<bf16>, forward<float>),
                                tiled_variant(backward<bf16>, backward<float>)};

}  // namespace
}  // namespace paraph
