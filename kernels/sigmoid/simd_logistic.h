// The logistic function for the `simd` rung. Include this after simd_pack.h or simd_columns.h,
// which choose Highway's targets.
#include <hwy/contrib/math/math-inl.h>

#if defined(PARAPH_SIMD_LOGISTIC_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_LOGISTIC_TOGGLE
#undef PARAPH_SIMD_LOGISTIC_TOGGLE
#else
#define PARAPH_SIMD_LOGISTIC_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {

// The compiler cannot turn std::exp into vector instructions. Highway's Exp is only defined up to
// about a hundred, and does not pass a NaN on.
template <class T>
HWY_INLINE Pack<T> logistic_of(const Pack<T>& logits) {
  const auto of_vector = [](Floats values) {
    const Floats falling = hn::Exp(f32_tag, hn::Min(hn::Neg(values), splat(80)));
    return hn::IfThenElse(hn::Eq(values, values), hn::Div(splat(1), hn::Add(splat(1), falling)),
                          values);
  };
  return vectorwise(of_vector, logits);
}

}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_LOGISTIC_TOGGLE
