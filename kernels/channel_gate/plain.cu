// The definitions: one thread for each sum, and one for each scaled value.
#include "kernels/channel_gate/plain_sum.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

template <class T>
void sum(const SumPixels& op, const Context& context) {
  for_each_index(context, op.shape.gate_count(), [=] PARAPH_HD(int64_t gate) {
    op.store<T>(gate, plain_pixel_sum<T>(op.shape, op.x, op.other, gate));
  });
}

template <class T>
void scale(const ScaleChannels& op, const Context& context) {
  const ImageColumns shape = op.shape;
  for_each_index(context, shape.count(), [=] PARAPH_HD(int64_t index) {
    const Wide<T> gate = as<T>(op.gate)[shape.gate_of(index)];
    as<T>(op.y)[index] = T(op.x ? gate * as<T>(op.x)[index] : gate / Wide<T>(shape.pixels));
  });
}

const Registration registration{plain_variant(sum<bf16>, sum<float>, sum<double>),
                                plain_variant(scale<bf16>, scale<float>, scale<double>)};

}  // namespace
}  // namespace paraph
