// Bias and ReLU on the CPU. Each thread streams through its own rows once, bound by memory.
#include "kernels/bias_relu/bias_relu.h"

#define HWY_TARGET_INCLUDE "kernels/bias_relu/simd.cpp"
#include "kernels/device/simd_columns.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void forward(const BiasReluForward& op, const Context& context) {
  const T* x = as<T>(op.x);
  const Output<T> y(op.y, op.shape.count());
  Tables tables = strip_tables(context, op.shape);
  const PerChannel<T, Shift> add_bias(
      tables, [&](int channel) { return Shift{op.bias ? as<float>(op.bias)[channel] : 0}; });
  for_each_pack<T>(op.shape, [=, relu = op.relu](Place place) {
    Pack<T> values = add_bias[place.column](load_pack(x + place.at, place.count));
    if (relu) values = lanewise([](float value) { return rectify(value); }, values);
    y.store(place.at, values, place.count);
  });
}

template <class T>
void backward(const BiasReluBackward& op, const Context& context) {
  const T* dy = as<T>(op.dy);
  const T* y = as<T>(op.y);
  const Output<T> dx(op.dx, op.shape.count());
  Tables tables = strip_tables(context, op.shape);
  const ChannelSums<T> dbias(tables);
  const auto step = [=](Place place, const auto& sum) {
    Pack<T> gradient = load_pack(dy + place.at, place.count);
    if (y) {
      gradient = lanewise([](float from, float output) { return rectify_gradient(from, output); },
                          gradient, load_pack(y + place.at, place.count));
      dx.store(place.at, gradient, place.count);
    }
    sum.add(place, gradient);
  };
  for_each_pack<T>(op.shape, step, dbias);
  if (op.dbias) dbias.store_totals(op.dbias);
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{PARAPH_SIMD_VARIANT(forward, channel_workspace<BiasReluForward>),
                                PARAPH_SIMD_VARIANT(backward, channel_workspace<BiasReluBackward>)};

}  // namespace
}  // namespace paraph
#endif
