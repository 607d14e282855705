// One thread a value.
#include "kernels/device/for_each.cuh"
#include "kernels/sigmoid/sigmoid.h"

namespace paraph {
namespace {

template <class T>
void forward(const SigmoidForward& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    as<T>(op.y)[index] = T(logistic<Wide<T>>(as<T>(op.x)[index]));
  });
}

template <class T>
void backward(const SigmoidBackward& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    as<T>(op.dx)[index] = T(logistic_gradient<Wide<T>>(as<T>(op.dy)[index], as<T>(op.y)[index]));
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
