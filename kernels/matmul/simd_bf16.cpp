// The bf16 multiplier. vdpbf16ps adds two products to each f32 lane, so it does twice the work of a
// multiply-add. Highway 1.0 does not have it, so this file brings its own vectors.
#include "kernels/matmul/prefetcher.h"
#include "kernels/matmul/winograd.h"
#include "kernels/matmul/winograd_tables.h"

#ifdef __x86_64__
#include <hwy/base.h>
#include <immintrin.h>

#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "kernels/device/simd_target.h"

HWY_PUSH_ATTRIBUTES("avx2,fma,bmi2,avx512f,avx512vl,avx512dq,avx512bw,avx512bf16,avx512vnni")
namespace paraph::matmul {
namespace {

using Floats = __m512;
constexpr int lanes = 16;
constexpr int vector_registers = 32;
constexpr DType operand = DType::bf16;

HWY_INLINE __mmask16 first_lanes(int count) { return count >= lanes ? 0xffff : (1U << count) - 1; }

HWY_INLINE Floats splat(float value) { return _mm512_set1_ps(value); }

HWY_INLINE Floats load(const float* from, int count = lanes) {
  return count >= lanes ? _mm512_loadu_ps(from) : _mm512_maskz_loadu_ps(first_lanes(count), from);
}

HWY_INLINE Floats load(const bf16* from, int count = lanes) {
  const __m256i halves = _mm256_maskz_loadu_epi16(first_lanes(count), from);
  return (Floats)((__v16su)_mm512_maskz_cvtepu16_epi32(first_lanes(lanes), halves) << 16);
}

HWY_INLINE void store(Floats values, float* to, int count = lanes) {
  if (count >= lanes) return _mm512_storeu_ps(to, values);
  _mm512_mask_storeu_ps(to, first_lanes(count), values);
}

HWY_INLINE void store(Floats values, bf16* to, int count = lanes) {
  _mm256_mask_storeu_epi16(to, first_lanes(count), (__m256i)_mm512_cvtneps_pbh(values));
}

HWY_INLINE Floats multiply_add(Floats left, Floats right, Floats sums) {
  return _mm512_dpbf16_ps(sums, (__m512bh)left, (__m512bh)right);
}

HWY_INLINE Floats to_words(Floats first, Floats second) {
  const __m512i interleave =
      _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8, 23, 7, 22, 6,
                       21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  return (Floats)_mm512_permutexvar_epi16(interleave, (__m512i)_mm512_cvtne2ps_pbh(second, first));
}

HWY_INLINE Floats half_of(Floats words, int half) {
  return (Floats)(half == 0 ? (__v16su)words << 16 : (__v16su)words & 0xffff0000);
}

// The maximum gives its second operand when that is a NaN.
HWY_INLINE Floats at_least(Floats floor, Floats values) {
  return _mm512_maskz_max_ps(first_lanes(lanes), floor, values);
}

HWY_INLINE Floats where_positive(Floats activations, Floats values) {
  return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(activations, splat(0), _CMP_GT_OQ), values);
}

#include "kernels/matmul/tiles-inl.h"
#include "kernels/matmul/winograd-inl.h"

// This one builds on both.
#include "kernels/matmul/points-inl.h"

// And this one on all three.
#include "kernels/matmul/integer_points-inl.h"

const Winograd* winograd(SumOver over, int window) {
  if (over == SumOver::tiles) return window == 3 ? &weight_gradient<FourPoints> : nullptr;
  if (window != 3 && window != 5) return nullptr;
  return window == 3 ? &integer_convolution<SixPoints<3>> : &integer_convolution<SixPoints<5>>;
}

const Multiplier& multiplier() {
  static constexpr Multiplier functions{operand,  lanes,      panel_vectors,
                                        multiply, make_words, winograd};
  return functions;
}

}  // namespace
}  // namespace paraph::matmul
HWY_POP_ATTRIBUTES
#endif

namespace paraph::matmul {

const Multiplier* bf16_multiplier() {
#ifdef __x86_64__
  if (instruction_set() == InstructionSet::avx512_bf16) return &multiplier();
#endif
  return nullptr;
}

}  // namespace paraph::matmul
