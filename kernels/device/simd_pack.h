// One whole vector of stored values, as floats, and scalar formulas applied across it. Include this
// in place of simd.h.
#include "kernels/device/simd.h"

#ifndef PARAPH_SIMD_PACK_ONCE
#define PARAPH_SIMD_PACK_ONCE
#include <hwy/cache_control.h>

#include <array>

#include "kernels/device/simd_threads.h"
#endif

#if defined(PARAPH_SIMD_PACK_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_PACK_TOGGLE
#undef PARAPH_SIMD_PACK_TOGGLE
#else
#define PARAPH_SIMD_PACK_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {

// Values of T as they lie in memory, seen as signed integers.
template <class T>
using Bit = hwy::SignedFromSize<sizeof(T)>;
template <class T>
constexpr hn::ScalableTag<Bit<T>> bits_tag;
template <class T>
using Bits = hn::Vec<hn::ScalableTag<Bit<T>>>;

template <class T>
constexpr int pack_size = lanes * sizeof(float) / sizeof(T);

template <class T>
struct Pack;

template <>
struct Pack<float> {
  Floats all;

  // Where the value with this index lies when packs are kept as floats.
  static constexpr int place_of(int index) { return index; }
};

// A bf16 is the upper half of a float, so a shift widens the even values and a mask the odd ones.
// Leaving them apart spares every shuffle.
template <>
struct Pack<bf16> {
  Floats even;
  Floats odd;

  static constexpr int place_of(int index) {
    const int within = index % pack_size<bf16>;
    return index - within + within % 2 * lanes + within / 2;
  }
};

template <class T>
HWY_INLINE Pack<T> widen(Bits<T> bits) {
  if constexpr (std::is_same_v<T, float>) {
    return {hn::BitCast(f32_tag, bits)};
  } else {
    const Words pairs = hn::BitCast(u32_tag, bits);
    return {hn::BitCast(f32_tag, hn::ShiftLeft<16>(pairs)),
            hn::BitCast(f32_tag, hn::And(pairs, hn::Set(u32_tag, 0xffff0000)))};
  }
}

// Rounds packs to the bits that are stored.
class Narrower {
 public:
  HWY_INLINE Bits<float> operator()(const Pack<float>& pack) const {
    return hn::BitCast(i32_tag, pack.all);
  }

  HWY_INLINE Bits<bf16> operator()(const Pack<bf16>& pack) const {
#if HWY_TARGET == HWY_AVX3
    // Two instructions for twelve; Highway 1.0 has no target with them. Denormals become zero.
    if (HWY_LIKELY(has_instruction_)) {
      __m512i halves;
      asm volatile("vcvtne2ps2bf16 %2, %1, %0"
                   : "=v"(halves)
                   : "v"(pack.odd.raw), "v"(pack.even.raw));
      alignas(64) static constexpr auto places = [] {
        std::array<int16_t, pack_size<bf16>> table{};
        for (int index = 0; index < pack_size<bf16>; ++index)
          table[index] = Pack<bf16>::place_of(index);
        return table;
      }();
      return {_mm512_permutexvar_epi16(hn::Load(bits_tag<bf16>, places.data()).raw, halves)};
    }
#endif
    return hn::BitCast(bits_tag<bf16>,
                       hn::OrAnd(hn::ShiftRight<16>(round_to_bf16(pack.even)),
                                 round_to_bf16(pack.odd), hn::Set(u32_tag, 0xffff0000)));
  }

 private:
  [[maybe_unused]] bool has_instruction_ = instruction_set() == InstructionSet::avx512_bf16;
};

// The first `count` lanes, and zeros after them. Only AVX-512 is quick with fewer than all.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_first(Tag tag, const void* from, int count) {
  using Lane = hn::TFromD<Tag>;
  constexpr int size = hn::MaxLanes(Tag());
  if (HWY_LIKELY(count >= size)) return hn::LoadU(tag, as<Lane>(from));
#if HWY_TARGET == HWY_AVX3
  return hn::MaskedLoad(hn::FirstN(tag, count), tag, as<Lane>(from));
#else
  Lane padded[size] = {};
  std::memcpy(padded, from, count * sizeof(Lane));
  return hn::LoadU(tag, padded);
#endif
}

template <class Tag>
HWY_INLINE void store_first(hn::Vec<Tag> values, Tag tag, void* to, int count) {
  using Lane = hn::TFromD<Tag>;
  constexpr int size = hn::MaxLanes(Tag());
  if (HWY_LIKELY(count >= size)) return hn::StoreU(values, tag, as<Lane>(to));
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(values, hn::FirstN(tag, count), tag, as<Lane>(to));
#else
  Lane padded[size];
  hn::StoreU(values, tag, padded);
  std::memcpy(to, padded, count * sizeof(Lane));
#endif
}

// Asks for the cache line some way ahead. The CPU's own prefetcher falls behind a kernel that reads
// several streams, and a prefetch past the end of a tensor does no harm.
HWY_INLINE void prefetch_ahead(const void* from) {
  constexpr int distance = 2048;
  hwy::Prefetch(as<char>(from) + distance);
}

template <class T>
HWY_INLINE Pack<T> load_pack(const T* from, int count) {
  prefetch_ahead(from);
  return widen<T>(load_first(bits_tag<T>, from, count));
}

// Writes a tensor. One that cannot stay in the caches goes around them, which saves reading each
// line before it is overwritten.
template <class T>
class Output {
 public:
  // Every store will start at a multiple of `grain` or whole packs after one.
  Output(void* values, int64_t count, int grain = pack_size<T>)
      : values_(as<T>(values)),
        streams_(count * sizeof(T) > cache_bytes && grain % pack_size<T> == 0) {}

  // Where it writes over `input`, each line has just been read, and going around it would cost
  // more.
  Output maybe_over(const void* input) const {
    Output output = *this;
    output.streams_ = streams_ && input != values_;
    return output;
  }

  HWY_INLINE void store(int64_t at, const Pack<T>& pack, int count) const {
    const Bits<T> bits = narrow_(pack);
    if (streams_ && count >= pack_size<T>) {
      hn::Stream(bits, bits_tag<T>, reinterpret_cast<Bit<T>*>(values_ + at));
    } else {
      store_first(bits, bits_tag<T>, values_ + at, count);
    }
  }

 private:
  static constexpr size_t cache_bytes = size_t{12} << 20;

  T* values_;
  bool streams_;
  Narrower narrow_;
};

// for_each_share, with all that `body` calls inlined and its streamed stores made visible.
template <class Body>
void on_all_threads(const Body& body, bool is_small = false) {
  for_each_share(
      [&](Share share) HWY_FLATTEN {
        // Vector stores may alias anything but a local, and would have every capture loaded again.
        const Body local = body;
        local(share);
        hwy::FlushStream();
      },
      is_small);
}

// Applies a formula on floats to every lane. The compiler turns the loop into the formula's vector
// instructions, so the one definition in an op's header serves here too.
template <class Formula, class... Vectors>
HWY_INLINE Floats lanewise(Formula formula, Floats first, Vectors... others) {
  HWY_ALIGN float results[lanes];
#pragma omp simd
  for (int lane = 0; lane < lanes; ++lane) {
    results[lane] = formula(first.raw[lane], others.raw[lane]...);
  }
  return hn::Load(f32_tag, results);
}

template <class Formula, class T, class... Packs>
HWY_INLINE Pack<T> lanewise(Formula formula, const Pack<T>& first, const Packs&... others) {
  if constexpr (std::is_same_v<T, float>) {
    return {lanewise(formula, first.all, others.all...)};
  } else {
    return {lanewise(formula, first.even, others.even...),
            lanewise(formula, first.odd, others.odd...)};
  }
}

// `operation` takes and returns vectors.
template <class Operation, class T, class... Packs>
HWY_INLINE Pack<T> vectorwise(Operation operation, const Pack<T>& first, const Packs&... others) {
  if constexpr (std::is_same_v<T, float>) {
    return {operation(first.all, others.all...)};
  } else {
    return {operation(first.even, others.even...), operation(first.odd, others.odd...)};
  }
}

template <class T>
HWY_INLINE Pack<T> operator+(const Pack<T>& left, const Pack<T>& right) {
  return vectorwise([](Floats one, Floats other) { return hn::Add(one, other); }, left, right);
}

template <class T>
HWY_INLINE Pack<T> operator*(const Pack<T>& left, const Pack<T>& right) {
  return vectorwise([](Floats one, Floats other) { return hn::Mul(one, other); }, left, right);
}

// Minus zero, since adding it changes no value and so costs no instruction.
template <class T>
HWY_INLINE Pack<T> empty_sum() {
  if constexpr (std::is_same_v<T, float>) {
    return {splat(-0.0F)};
  } else {
    return {splat(-0.0F), splat(-0.0F)};
  }
}

}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_PACK_TOGGLE
