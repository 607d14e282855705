// One thread a value of the joined tensor.
#include "kernels/concat/concat.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

template <class T>
void forward(const ConcatForward& op, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    const int channels = op.shape.channels();
    as<T>(op.y)[index] =
        *op.shape.part_at(as<T>(op.first), as<T>(op.second), index / channels, index % channels);
  });
}

template <class T>
void backward(const ConcatBackward& op, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    const int channels = op.shape.channels();
    *op.shape.part_at(as<T>(op.dfirst), as<T>(op.dsecond), index / channels, index % channels) =
        as<T>(op.dy)[index];
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
