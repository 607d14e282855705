// One thread a value. These are embeddings, too small for another rung to pay.
#include "kernels/absolute_difference/absolute_difference.h"
#include "kernels/device/for_each.cuh"
#include "kernels/pair_loss/distance.h"

namespace paraph {
namespace {

template <class T>
void forward(const AbsoluteDifferenceForward& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    as<T>(op.y)[index] = T(std::abs(as<T>(op.left)[index] - as<T>(op.right)[index]));
  });
}

template <class T>
void backward(const AbsoluteDifferenceBackward& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    const Wide<T> difference = as<T>(op.left)[index] - as<T>(op.right)[index];
    const Wide<T> gradient = as<T>(op.dy)[index] * signed_power(Metric::manhattan, difference);
    as<T>(op.dleft)[index] = T(gradient);
    as<T>(op.dright)[index] = T(-gradient);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
