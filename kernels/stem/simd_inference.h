// The stem on the CPU in inference, which needs neither statistics nor winners. Include this in
// place of simd_strips.h.
#include "kernels/stem/simd_strips.h"

#if defined(PARAPH_SIMD_STEM_INFERENCE_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_STEM_INFERENCE_TOGGLE
#undef PARAPH_SIMD_STEM_INFERENCE_TOGGLE
#else
#define PARAPH_SIMD_STEM_INFERENCE_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE::stem {

// Both pools leave a window's value in the first of its two kept vectors.
HWY_INLINE void keep_pooled(const StemForward& op, const Strip<StemPool::average>& strip) {
  const int64_t cells = op.shape.out_width();
  for (int64_t cell = 0; cell < cells; ++cell) {
    const auto along = [&](int row) {
      return strip.activation(row, 2 * cell) + strip.activation(row, 2 * cell + 1);
    };
    store((along(0) + along(1)) * splat(1.0F / stem_cell_pixels), strip.kept + 2 * lanes * cell);
  }
}

// Only a window's best sum is rectified. The second kept vector is the best of its last row.
HWY_INLINE void keep_pooled(const StemForward& op, Strip<StemPool::max> strip) {
  const Floats sign = strip.sign_of(op.gamma);
  for (Floats& weight : strip.weights) weight = weight * sign;
  strip.bias = strip.bias * sign;
  const auto best_along = [&](int row, int64_t window, Floats& edge) {
    const Floats of_two = hn::Max(edge, strip.convolve(row, 2 * window + 1));
    edge = strip.convolve(row, 2 * window + 2);
    return hn::Max(of_two, edge);
  };
  const int64_t windows = op.shape.out_width();
  if (!strip.continues) {
    Floats edge = strip.convolve(0, 0);
    for (int64_t window = 0; window < windows; ++window) {
      store(best_along(0, window, edge), strip.kept + 2 * lanes * window + lanes);
    }
  }
  Floats edges[]{strip.convolve(1, 0), strip.convolve(2, 0)};
  for (int64_t window = 0; window < windows; ++window) {
    float* kept = strip.kept + 2 * lanes * window;
    const Floats upper = hn::Max(load(kept + lanes), best_along(1, window, edges[0]));
    const Floats bottom = best_along(2, window, edges[1]);
    store(rectified(hn::Max(upper, bottom) * sign), kept);
    store(bottom, kept + lanes);
  }
}

template <class T, StemPool pool>
void infer(const StemForward& op, const Context& context) {
  const StemShape shape = op.shape;
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const PerChannel<float, ChannelNormalizer<float>> normalizers(
      tables, [&](int channel) { return op.norm.of_channel<float>(channel); });
  const Strips<T, pool, 0> strips(shape, op.conv, tables.scratch);
  strips.for_each([=](const Strip<pool>& strip, auto& /*sums*/) {
    // In one loop the steps would form a chain too long for the core to overlap windows.
    keep_pooled(op, strip);
    const auto normalize = normalizers[strip.channel];
    const int64_t windows = shape.out_width();
    T* y = as<T>(op.y) + strip.out;
    for (int64_t window = 0; window < windows; ++window, y += shape.channels) {
      store(normalize(Pack<float>{load(strip.kept + 2 * lanes * window)}).all, y, strip.count);
    }
  });
}

}  // namespace paraph::HWY_NAMESPACE::stem
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_STEM_INFERENCE_TOGGLE
