// The definition of a dense layer. Its three passes are one matrix product read with different
// strides: one thread an output value, bound by loads.
#include "kernels/dense/dense.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

// Element (outer, inner) of a factor, where `inner` is the index that is summed over.
template <class T>
struct Factor {
  const T* values;
  int outer_stride;
  int inner_stride;

  PARAPH_HD T at(int64_t outer, int64_t inner) const {
    return values[outer * outer_stride + inner * inner_stride];
  }
};

template <class T, class Out>
void multiply(const Context& context, int rows, int columns, int depth, Factor<T> left,
              Factor<T> right, Out* out) {
  for_each_index(context, int64_t{rows} * columns, [=] PARAPH_HD(int64_t index) {
    double sum = 0;
    for (int inner = 0; inner < depth; ++inner) {
      sum += left.at(index / columns, inner) * right.at(index % columns, inner);
    }
    out[index] = Out(sum);
  });
}

template <class T>
void forward(const DenseForward& dense, const Context& context) {
  const auto [rows, inputs, outputs] = dense.shape;
  multiply<T>(context, rows, outputs, inputs, {as<T>(dense.x), inputs, 1},
              {as<T>(dense.weight), inputs, 1}, as<T>(dense.y));
}

template <class T>
void backward_data(const DenseBackwardData& dense, const Context& context) {
  const auto [rows, inputs, outputs] = dense.shape;
  multiply<T>(context, rows, inputs, outputs, {as<T>(dense.dy), outputs, 1},
              {as<T>(dense.weight), 1, inputs}, as<T>(dense.dx));
}

template <class T>
void backward_weights(const DenseBackwardWeights& dense, const Context& context) {
  const auto [rows, inputs, outputs] = dense.shape;
  multiply<T>(context, outputs, inputs, rows, {as<T>(dense.dy), 1, outputs},
              {as<T>(dense.x), 1, inputs}, as<Wide<T>>(dense.dweight));
}

const Registration registration{
    plain_variant(forward<bf16>, forward<float>, forward<double>),
    plain_variant(backward_data<bf16>, backward_data<float>, backward_data<double>),
    plain_variant(backward_weights<bf16>, backward_weights<float>, backward_weights<double>)};

}  // namespace
}  // namespace paraph
