// Scaling to unit length on the CPU. Threads share the rows, and lanes a row's values. Bound by the
// sums across lanes.
#include "kernels/unit_length/unit_length.h"

#define HWY_TARGET_INCLUDE "kernels/unit_length/simd.cpp"
#include "kernels/device/simd_pack.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE float dot(const T* left, const T* right, int count) {
  Floats sums = splat(0);
  for (int at = 0; at < count; at += lanes) {
    sums = hn::MulAdd(load(left + at, count - at), load(right + at, count - at), sums);
  }
  return hn::GetLane(hn::SumOfLanes(f32_tag, sums));
}

template <class T>
void forward(const UnitLengthForward& op, const Context& /*context*/) {
  const int width = op.shape.channels;
  on_all_threads([=](Share share) {
    const Share::Span span = share.of(op.shape.rows);
    for (int64_t start = span.begin * width; start < span.end * width; start += width) {
      const T* x = as<T>(op.x) + start;
      const Floats inverse = splat(inverse_length(dot(x, x, width)));
      for (int at = 0; at < width; at += lanes) {
        store(hn::Mul(load(x + at, width - at), inverse), as<T>(op.y) + start + at, width - at);
      }
    }
  });
}

template <class T>
void backward(const UnitLengthBackward& op, const Context& /*context*/) {
  const int width = op.shape.channels;
  on_all_threads([=](Share share) {
    const Share::Span span = share.of(op.shape.rows);
    for (int64_t start = span.begin * width; start < span.end * width; start += width) {
      const T* x = as<T>(op.x) + start;
      const T* dy = as<T>(op.dy) + start;
      const float inverse = inverse_length(dot(x, x, width));
      const float along = dot(x, dy, width);
      const auto gradient = [=](float slope, float value) {
        return unit_length_gradient(slope, value, inverse, along);
      };
      for (int at = 0; at < width; at += lanes) {
        store(lanewise(gradient, load(dy + at, width - at), load(x + at, width - at)),
              as<T>(op.dx) + start + at, width - at);
      }
    }
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
const Registration registration{PARAPH_SIMD_VARIANT(forward), PARAPH_SIMD_VARIANT(backward)};
}  // namespace paraph
#endif
