// The f32 multiplier, compiled by Highway once for each instruction set.
#define HWY_TARGET_INCLUDE "kernels/matmul/simd.cpp"
#include "kernels/device/simd.h"

#include <array>
#include <cmath>
#include <utility>

#include "kernels/matmul/prefetcher.h"
#include "kernels/matmul/winograd.h"
#include "kernels/matmul/winograd_tables.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

using namespace matmul;

constexpr DType operand = DType::f32;
constexpr int vector_registers = HWY_ARCH_X86 && lanes < 16 ? 16 : 32;

HWY_INLINE Floats multiply_add(Floats left, Floats right, Floats sums) {
  return hn::MulAdd(left, right, sums);
}

HWY_INLINE Floats to_words(Floats first, Floats /*second*/) { return first; }

HWY_INLINE Floats at_least(Floats floor, Floats values) {
  return hn::IfThenElse(hn::Lt(values, floor), floor, values);
}

HWY_INLINE Floats where_positive(Floats activations, Floats values) {
  return hn::IfThenElseZero(hn::Gt(activations, splat(0)), values);
}

#include "kernels/matmul/tiles-inl.h"
#include "kernels/matmul/winograd-inl.h"

// This one builds on both.
#include "kernels/matmul/points-inl.h"

template <class Tables>
constexpr Winograd convolution{Tables::output.size(),           36,
                               to_points<Tables::input, false>, to_points<Tables::weight, false>,
                               to_outputs<Tables::output>,      multiply_points<SumOver::channels>};

const Winograd* winograd(SumOver over, int window) {
  if (window != 3 && window != 5) return nullptr;
  if (over == SumOver::tiles) {
    return window == 3 ? &weight_gradient<SixPoints<3>> : &weight_gradient<SixPoints<5>>;
  }
  return window == 3 ? &convolution<SixPoints<3>> : &convolution<SixPoints<5>>;
}

const Multiplier& multiplier() {
  static constexpr Multiplier functions{operand,  lanes,      panel_vectors,
                                        multiply, make_words, winograd};
  return functions;
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {

const matmul::Multiplier* matmul::f32_multiplier() { return &PARAPH_SIMD(multiplier)(); }

}  // namespace paraph
#endif
