// Residual attention on the CPU. Each thread streams through its own rows once; the sigmoid costs
// about as much as the memory traffic.
#include "kernels/attend/attend.h"
#include "kernels/sigmoid/sigmoid.h"

#define HWY_TARGET_INCLUDE "kernels/attend/simd.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/sigmoid/simd_logistic.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
class Masks {
 public:
  Masks(Tables& tables, const void* given, const void* bias)
      : given_(as<T>(given)),
        are_logits_(bias != nullptr),
        add_bias_(tables, [&](int channel) { return Shift{bias ? as<float>(bias)[channel] : 0}; }) {
  }

  HWY_INLINE Pack<T> operator[](Place place) const {
    const Pack<T> given = load_pack(given_ + place.at, place.count);
    if (!are_logits_) return given;
    return logistic_of(add_bias_[place.column](given));
  }

 private:
  const T* given_;
  bool are_logits_;
  PerChannel<T, Shift> add_bias_;
};

template <class T>
HWY_INLINE Pack<T> attended_pack(const Pack<T>& values, const Pack<T>& masks) {
  return lanewise([](float value, float mask) { return attended(value, mask); }, values, masks);
}

template <class T>
void forward(const AttendForward& op, const Context& context) {
  const T* x = as<T>(op.x);
  const Output<T> y(op.y, op.shape.count());
  Tables tables = strip_tables(context, op.shape);
  const Masks<T> masks(tables, op.mask, op.bias);
  for_each_pack<T>(op.shape, [=](Place place) {
    y.store(place.at, attended_pack(load_pack(x + place.at, place.count), masks[place]),
            place.count);
  });
}

template <class T>
void backward(const AttendBackward& op, const Context& context) {
  const T* dy = as<T>(op.dy);
  const T* x = as<T>(op.x);
  const Output<T> dx(op.dx, op.shape.count());
  const Output<T> dmask(op.dmask, op.shape.count());
  Tables tables = strip_tables(context, op.shape);
  const Masks<T> masks(tables, op.mask, op.bias);
  const ChannelSums<T> dbias(tables);
  const auto step = [=, are_logits = op.bias != nullptr](Place place, const auto& sum) {
    const Pack<T> mask = masks[place];
    const Pack<T> from_y = load_pack(dy + place.at, place.count);
    Pack<T> gradient = from_y * load_pack(x + place.at, place.count);
    if (are_logits) {
      gradient = lanewise([](float from, float output) { return logistic_gradient(from, output); },
                          gradient, mask);
      sum.add(place, gradient);
    }
    dx.store(place.at, attended_pack(from_y, mask), place.count);
    dmask.store(place.at, gradient, place.count);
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

const Registration registration{PARAPH_SIMD_VARIANT(forward, channel_workspace<AttendForward>),
                                PARAPH_SIMD_VARIANT(backward, channel_workspace<AttendBackward>)};

}  // namespace
}  // namespace paraph
#endif
