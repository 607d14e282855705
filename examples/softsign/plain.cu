// The definition, for the CPU and for CUDA: one thread a value.
#include "examples/softsign/softsign.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

template <class T>
void forward(const SoftsignForward& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t at) {
    as<T>(op.y)[at] = T(softsign_of<Wide<T>>(as<T>(op.x)[at]));
  });
}

template <class T>
void backward(const SoftsignBackward& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t at) {
    as<T>(op.dx)[at] = T(as<T>(op.dy)[at] * softsign_slope<Wide<T>>(as<T>(op.x)[at]));
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
