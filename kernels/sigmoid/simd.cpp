// The logistic function on the CPU. Each thread streams through its own values once. The
// exponential bounds the forward pass, and memory the backward one.
#include "kernels/sigmoid/sigmoid.h"

#define HWY_TARGET_INCLUDE "kernels/sigmoid/simd.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/sigmoid/simd_logistic.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void forward(const SigmoidForward& op, const Context& /*context*/) {
  const Output<T> y(op.y, op.count);
  for_each_pack<T>({static_cast<int>(op.count), 1}, [=](Place place) {
    y.store(place.at, logistic_of(load_pack(as<T>(op.x) + place.at, place.count)), place.count);
  });
}

template <class T>
void backward(const SigmoidBackward& op, const Context& /*context*/) {
  const Output<T> dx(op.dx, op.count);
  for_each_pack<T>({static_cast<int>(op.count), 1}, [=](Place place) {
    const Pack<T> gradient = lanewise([](float dy, float y) { return logistic_gradient(dy, y); },
                                      load_pack(as<T>(op.dy) + place.at, place.count),
                                      load_pack(as<T>(op.y) + place.at, place.count));
    dx.store(place.at, gradient, place.count);
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{PARAPH_SIMD_VARIANT(forward), PARAPH_SIMD_VARIANT(backward)};

}  // namespace
}  // namespace paraph
#endif
