// The definition of bias and ReLU: one thread a value, and one a channel for the bias gradient.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

template <class T>
void forward(const BiasReluForward& op, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    Wide<T> value = as<T>(op.x)[index];
    if (op.bias) value += as<Wide<T>>(op.bias)[index % op.shape.channels];
    as<T>(op.y)[index] = T(op.relu ? rectify(value) : value);
  });
}

template <class T>
void backward(const BiasReluBackward& op, const Context& context) {
  for_each_index(context, op.shape.channels, [=] PARAPH_HD(int64_t channel) {
    double sum = 0;
    for (int64_t index = channel; index < op.shape.count(); index += op.shape.channels) {
      Wide<T> gradient = as<T>(op.dy)[index];
      if (op.y) {
        gradient = rectify_gradient<Wide<T>>(gradient, as<T>(op.y)[index]);
        as<T>(op.dx)[index] = T(gradient);
      }
      sum += gradient;
    }
    if (op.dbias) as<Wide<T>>(op.dbias)[channel] = Wide<T>(sum);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
