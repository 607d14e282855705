// The definitions: one thread for each sum, and one for each scaled value.
#include "kernels/channel_gate/channel_gate.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

template <class T>
void sum(const SumPixels& op, const Context& context) {
  const ImageColumns shape = op.shape;
  for_each_index(context, shape.gate_count(), [=] PARAPH_HD(int64_t gate) {
    const int64_t first = gate / shape.channels * shape.image_count() + gate % shape.channels;
    double total = 0;
    for (int64_t index = first; index < first + shape.image_count(); index += shape.channels) {
      const Wide<T> value = as<T>(op.x)[index];
      total += op.other ? value * as<T>(op.other)[index] : value;
    }
    as<T>(op.sums)[gate] = T(Wide<T>(op.other ? total : total / shape.pixels));
  });
}

template <class T>
void scale(const ScaleChannels& op, const Context& context) {
  const ImageColumns shape = op.shape;
  for_each_index(context, shape.count(), [=] PARAPH_HD(int64_t index) {
    const int64_t image = index / shape.image_count();
    const Wide<T> gate = as<T>(op.gate)[image * shape.channels + index % shape.channels];
    as<T>(op.y)[index] = T(op.x ? gate * as<T>(op.x)[index] : gate / Wide<T>(shape.pixels));
  });
}

const Registration registration{plain_variant(sum<bf16>, sum<float>, sum<double>),
                                plain_variant(scale<bf16>, scale<float>, scale<double>)};

}  // namespace
}  // namespace paraph
