// Vectors for the `simd` rung. Highway compiles a file once for each instruction set, by including
// it again, and PARAPH_SIMD picks among the copies at run time:
//
//   #define HWY_TARGET_INCLUDE "kernels/op/simd.cpp"
//   #include "kernels/device/simd.h"
//
//   HWY_BEFORE_NAMESPACE();
//   namespace paraph::HWY_NAMESPACE {
//   namespace {
//   template <class T> void forward(const Op& op, const Context& context) { ... }
//   }}
//   HWY_AFTER_NAMESPACE();
//
//   #if HWY_ONCE
//   namespace paraph {
//   const Registration registration{PARAPH_SIMD_VARIANT(forward)};
//   }
//   #endif
//
// Vectors are at least 128 bits wide and their size is a constant, so they may be kept in arrays.
#ifndef PARAPH_SIMD_ONCE
#define PARAPH_SIMD_ONCE

// Every further target would lengthen the build. These must come before any header of Highway.
#ifdef __x86_64__
#define HWY_WANT_SSSE3 1
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSSE3))
#else
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

#include <cstring>

#include "kernels/device/simd_target.h"
#include "kernels/variant.h"

// The copy of a function for the chosen instruction set. Use it under HWY_ONCE.
#define PARAPH_SIMD(function) \
  simd_choose(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))

// The variant "simd" from a template `function<T>`, and optionally its `workspace_bytes`.
#define PARAPH_SIMD_VARIANT(function, ...)                                                        \
  simd_variant(                                                                                   \
      [](DType dtype) {                                                                           \
        return dtype == DType::bf16 ? PARAPH_SIMD(function<bf16>) : PARAPH_SIMD(function<float>); \
      },                                                                                          \
      &HWY_STATIC_DISPATCH(function<float>), {__VA_ARGS__})

namespace paraph {

// The floats in the widest vector, for sizing a workspace.
constexpr int most_lanes = 16;

// A copy is null where it was not compiled.
template <class Function>
Function* simd_choose(Function* baseline, std::type_identity_t<Function>* avx2,
                      std::type_identity_t<Function>* avx512) {
  const InstructionSet set = instruction_set();
  if (set >= InstructionSet::avx512 && avx512 != nullptr) return avx512;
  return set >= InstructionSet::avx2 && avx2 != nullptr ? avx2 : baseline;
}

template <class Choose, class Kernel>
Variant<Kernel> simd_variant(Choose choose, KernelFunction<Kernel> /*names the kernel*/,
                             const decltype(Variant<Kernel>::workspace_bytes)& workspace_bytes) {
  return {.name = "simd",
          .rung = Rung::simd,
          .workspace_bytes = workspace_bytes,
          .run = [choose](const Kernel& kernel, const Context& context) {
            choose(kernel.dtype)(kernel, context);
          }};
}

}  // namespace paraph

#include <hwy/foreach_target.h>
#endif  // PARAPH_SIMD_ONCE

#include <hwy/highway.h>

// Highway's include guard for code that is compiled once a target.
#if defined(PARAPH_SIMD_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_TOGGLE
#undef PARAPH_SIMD_TOGGLE
#else
#define PARAPH_SIMD_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> f32_tag;
constexpr hn::ScalableTag<uint32_t> u32_tag;
constexpr hn::ScalableTag<int32_t> i32_tag;
constexpr int lanes = hn::MaxLanes(f32_tag);

using Floats = hn::Vec<decltype(f32_tag)>;
using Words = hn::Vec<decltype(u32_tag)>;
using Integers = hn::Vec<decltype(i32_tag)>;

HWY_INLINE Floats splat(float value) { return hn::Set(f32_tag, value); }

// Loads and stores move `lanes` values and need no alignment.
HWY_INLINE Floats load(const float* from) { return hn::LoadU(f32_tag, from); }

HWY_INLINE Floats load(const bf16* from) {
  const auto halves = hn::LoadU(hn::Rebind<uint16_t, decltype(f32_tag)>(), &from->bits);
  return hn::BitCast(f32_tag, hn::ShiftLeft<16>(hn::PromoteTo(u32_tag, halves)));
}

// The upper half of each word is what bf16(value) holds: the nearest, ties to even, or a NaN.
HWY_INLINE Words round_to_bf16(Floats values) {
  const Words bits = hn::BitCast(u32_tag, values);
  const Words is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(u32_tag, 1));
  const Words rounded = hn::Add(hn::Add(bits, hn::Set(u32_tag, 0x7fff)), is_odd);
  return hn::IfThenElse(hn::RebindMask(u32_tag, hn::Eq(values, values)), rounded,
                        hn::Set(u32_tag, 0x7fff0000));
}

HWY_INLINE void store(Floats values, float* to) { hn::StoreU(values, f32_tag, to); }

HWY_INLINE void store(Floats values, bf16* to) {
  const hn::Rebind<uint16_t, decltype(f32_tag)> halves;
  hn::StoreU(hn::TruncateTo(halves, hn::ShiftRight<16>(round_to_bf16(values))), halves, &to->bits);
}

// The first `count` values, and zeros after them. Slow unless count >= lanes.
template <class T>
HWY_INLINE Floats load(const T* from, int count) {
  if (HWY_LIKELY(count >= lanes)) return load(from);
  T padded[lanes] = {};
  std::memcpy(padded, from, count * sizeof(T));
  return load(padded);
}

template <class T>
HWY_INLINE void store(Floats values, T* to, int count) {
  if (HWY_LIKELY(count >= lanes)) return store(values, to);
  T padded[lanes];
  store(values, padded);
  std::memcpy(to, padded, count * sizeof(T));
}

}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_TOGGLE
