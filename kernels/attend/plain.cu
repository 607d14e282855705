// The definition of residual attention: one thread a value, and one a channel for the gradients.
#include "kernels/attend/attend.h"
#include "kernels/device/for_each.cuh"
#include "kernels/sigmoid/sigmoid.h"

namespace paraph {
namespace {

template <class T, class Kernel>
PARAPH_HD Wide<T> mask_at(const Kernel& op, int64_t index) {
  const Wide<T> given = as<T>(op.mask)[index];
  return op.bias ? logistic(given + as<Wide<T>>(op.bias)[index % op.shape.channels]) : given;
}

template <class T>
void forward(const AttendForward& op, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    as<T>(op.y)[index] = T(attended<Wide<T>>(as<T>(op.x)[index], mask_at<T>(op, index)));
  });
}

template <class T>
void backward(const AttendBackward& op, const Context& context) {
  for_each_index(context, op.shape.channels, [=] PARAPH_HD(int64_t channel) {
    double sum = 0;
    for (int64_t index = channel; index < op.shape.count(); index += op.shape.channels) {
      const Wide<T> dy = as<T>(op.dy)[index];
      const Wide<T> mask = mask_at<T>(op, index);
      Wide<T> dmask = dy * as<T>(op.x)[index];
      if (op.bias) dmask = logistic_gradient(dmask, mask);
      as<T>(op.dx)[index] = T(attended(dy, mask));
      as<T>(op.dmask)[index] = T(dmask);
      sum += dmask;
    }
    if (op.dbias) as<Wide<T>>(op.dbias)[channel] = Wide<T>(sum);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
