// The definition of scaling to unit length: one thread a row.
#include "kernels/device/for_each.cuh"
#include "kernels/unit_length/unit_length.h"

namespace paraph {
namespace {

template <class T>
PARAPH_HD Wide<T> dot(const T* left, const T* right, int count) {
  Wide<T> sum = 0;
  for (int index = 0; index < count; ++index) sum += left[index] * right[index];
  return sum;
}

template <class T>
void forward(const UnitLengthForward& op, const Context& context) {
  const int width = op.shape.channels;
  for_each_index(context, op.shape.rows, [=] PARAPH_HD(int64_t row) {
    const T* x = as<T>(op.x) + row * width;
    T* y = as<T>(op.y) + row * width;
    const Wide<T> inverse = inverse_length(dot(x, x, width));
    for (int index = 0; index < width; ++index) y[index] = T(x[index] * inverse);
  });
}

template <class T>
void backward(const UnitLengthBackward& op, const Context& context) {
  const int width = op.shape.channels;
  for_each_index(context, op.shape.rows, [=] PARAPH_HD(int64_t row) {
    const T* x = as<T>(op.x) + row * width;
    const T* dy = as<T>(op.dy) + row * width;
    T* dx = as<T>(op.dx) + row * width;
    const Wide<T> inverse = inverse_length(dot(x, x, width));
    const Wide<T> along = dot(x, dy, width);
    for (int index = 0; index < width; ++index) {
      dx[index] = T(unit_length_gradient<Wide<T>>(dy[index], x[index], inverse, along));
    }
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
