// The definition of squeeze and excitation, in three steps: one thread for each sum over pixels,
// one for each image's dense layers, and one for each value.
#include "kernels/channel_gate/plain_sum.h"
#include "kernels/device/for_each.cuh"
#include "kernels/squeeze_excite/squeeze_excite.h"

namespace paraph {
namespace {

template <class T>
void forward(const SqueezeExciteForward& op, const Context& context) {
  for_each_index(context, op.shape.gate_count(), [=] PARAPH_HD(int64_t gate) {
    op.store_mean(gate, plain_pixel_sum<T>(op.shape, op.x, nullptr, gate));
  });
  for_each_index(context, op.shape.images, [=] PARAPH_HD(int64_t image) {
    op.excite<Wide<T>>(static_cast<int>(image), SerialSums());
  });
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    as<T>(op.y)[index] = T(as<T>(op.x)[index] * as<Wide<T>>(op.gate)[op.shape.gate_of(index)]);
  });
}

template <class T>
void backward_data(const SqueezeExciteBackwardData& op, const Context& context) {
  for_each_index(context, op.shape.gate_count(), [=] PARAPH_HD(int64_t gate) {
    op.store_dexpanded(gate, plain_pixel_sum<T>(op.shape, op.x, op.dy, gate));
  });
  for_each_index(context, op.shape.images, [=] PARAPH_HD(int64_t image) {
    op.unexcite<Wide<T>>(static_cast<int>(image), SerialSums());
  });
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    const int64_t gate = op.shape.gate_of(index);
    as<T>(op.dx)[index] = T(as<T>(op.dy)[index] * as<Wide<T>>(op.gate)[gate] +
                            as<Wide<T>>(op.dmean)[gate] / Wide<T>(op.shape.pixels));
  });
}

template <class Real>
void backward_weights(const SqueezeExciteBackwardWeights& op, const Context& context) {
  const int images = op.images;
  for (const ExciteLayer layer : {op.reduce, op.expand}) {
    for_each_index(context, layer.parameters(), [=] PARAPH_HD(int64_t index) {
      const auto parameter = static_cast<int>(index);
      Real total = 0;
      for (int image = 0; image < images; ++image) total += layer.term<Real>(parameter, image);
      layer.store(parameter, total);
    });
  }
}

const Registration registration{
    plain_variant(forward<bf16>, forward<float>, forward<double>),
    plain_variant(backward_data<bf16>, backward_data<float>, backward_data<double>),
    plain_variant(backward_weights<float>, backward_weights<float>, backward_weights<double>)};

}  // namespace
}  // namespace paraph
