// Sixteen bytes of values: the widest access that a thread can make, and the one that it takes to
// keep memory busy.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/device/dtype.h"
#include "kernels/device/ptx.cuh"

namespace paraph {

constexpr int pack_words = 4;

template <class T>
constexpr int pack_size = pack_words * sizeof(uint32_t) / sizeof(T);

constexpr int pack_size_of(DType dtype) {
  return dtype == DType::bf16 ? pack_size<bf16> : pack_size<float>;
}

// Holds bf16 or float. It stays in registers as long as every `lane` is a constant after unrolling.
template <class T>
struct alignas(16) Pack {
  static constexpr bool is_bf16 = std::is_same_v<T, bf16>;
  uint32_t words[pack_words];

  __device__ float operator[](int lane) const {
    if constexpr (is_bf16) {
      return __uint_as_float(lane % 2 == 0 ? words[lane / 2] << 16 : words[lane / 2] & 0xffff0000U);
    } else {
      return __uint_as_float(words[lane]);
    }
  }

  // Rounds `value_of(lane)` for each lane in turn.
  template <class ValueOf>
  __device__ static Pack of(ValueOf value_of) {
    float values[pack_size<T>];
#pragma unroll
    for (int lane = 0; lane < pack_size<T>; ++lane) values[lane] = value_of(lane);
    Pack pack;
#pragma unroll
    for (int word = 0; word < pack_words; ++word) {
      if constexpr (is_bf16) {
        pack.words[word] = pack_bf16x2(values[2 * word], values[2 * word + 1]);
      } else {
        pack.words[word] = __float_as_uint(values[word]);
      }
    }
    return pack;
  }
};

// `index` counts values, and is a multiple of the pack's size. Going through uint4 keeps the
// compiler from splitting the access.
template <class T>
__device__ Pack<T> load_pack(const void* values, int index) {
  const uint4 bits = *reinterpret_cast<const uint4*>(as<T>(values) + index);
  return {{bits.x, bits.y, bits.z, bits.w}};
}

template <class T>
__device__ void store_pack(void* values, int index, const Pack<T>& pack) {
  *reinterpret_cast<uint4*>(as<T>(values) + index) =
      make_uint4(pack.words[0], pack.words[1], pack.words[2], pack.words[3]);
}

template <int count>
__device__ void load_floats(float (&out)[count], const void* floats, int index) {
#pragma unroll
  for (int first = 0; first < count; first += pack_size<float>) {
    const Pack<float> pack = load_pack<float>(floats, index + first);
#pragma unroll
    for (int lane = 0; lane < pack_size<float>; ++lane) out[first + lane] = pack[lane];
  }
}

// Compares the values in two words of a pack, and sets all bits of each that is greater in `left`.
template <class T>
__device__ uint32_t greater_mask(uint32_t left, uint32_t right) {
  const Pack<T> lefts{{left}};
  const Pack<T> rights{{right}};
  if constexpr (Pack<T>::is_bf16) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    uint32_t mask;
    asm("set.gt.u32.bf16x2 %0, %1, %2;" : "=r"(mask) : "r"(lefts.words[0]), "r"(rights.words[0]));
    return mask;
#else
    return (lefts[0] > rights[0] ? 0xffffU : 0) | (lefts[1] > rights[1] ? 0xffff0000U : 0);
#endif
  } else {
    return lefts[0] > rights[0] ? ~0U : 0;
  }
}

}  // namespace paraph
