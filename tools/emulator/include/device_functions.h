// The CUDA language inside a kernel. `__shared__` is left out on purpose: kernels take all of their
// shared memory from shared_memory<T>(), where it can be poisoned and bounded.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): CUDA has these overloads globally.
#include <vector_types.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

// The scheduler rewrites these whenever it switches threads.
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
constexpr int warpSize = 32;

[[noreturn]] void __trap();
void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE());
void __syncwarp(unsigned mask = ~0U);
unsigned __ballot_sync(unsigned mask, int predicate);
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return !__any_sync(mask, !predicate); }

namespace paraph::emulator {

enum class Shuffle { index, up, down, butterfly };

uint64_t shuffle_bits(Shuffle mode, unsigned mask, uint64_t bits, int operand, int width);

template <class T>
T shuffle(Shuffle mode, unsigned mask, T value, int operand, int width) {
  static_assert(std::is_arithmetic_v<T>, "CUDA shuffles only numbers");
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = shuffle_bits(mode, mask, bits, operand, width);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace paraph::emulator

template <class T>
T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {
  return shuffle(paraph::emulator::Shuffle::index, mask, value, lane, width);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return shuffle(paraph::emulator::Shuffle::up, mask, value, delta, width);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return shuffle(paraph::emulator::Shuffle::down, mask, value, delta, width);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = warpSize) {
  return shuffle(paraph::emulator::Shuffle::butterfly, mask, value, lane_mask, width);
}

// One thread runs at a time, so fences and cache hints do nothing, and every update is atomic.
inline void __threadfence() {}
inline void __threadfence_block() {}
template <class T>
T __ldg(const T* from) {
  return *from;
}
template <class T>
T __ldcs(const T* from) {
  return *from;
}
template <class T>
T __ldcg(const T* from) {
  return *from;
}
template <class T>
void __stcs(T* to, std::type_identity_t<T> value) {
  *to = value;
}

// Integers only: the order of floating-point atomics would change results from run to run.
#define PARAPH_ATOMIC(name, updated)                                            \
  template <class T>                                                            \
  requires std::is_integral_v<T> T name(T* at, std::type_identity_t<T> value) { \
    const T old = *at;                                                          \
    *at = (updated);                                                            \
    return old;                                                                 \
  }
PARAPH_ATOMIC(atomicAdd, old + value)
PARAPH_ATOMIC(atomicExch, value)
PARAPH_ATOMIC(atomicOr, old | value)
PARAPH_ATOMIC(atomicMin, value < old ? value : old)
PARAPH_ATOMIC(atomicMax, value > old ? value : old)
PARAPH_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
#undef PARAPH_ATOMIC

template <class A, class B, class T = std::common_type_t<A, B, int>>
T min(A a, B b) {
  if constexpr (std::is_floating_point_v<T>) return fmin(T(a), T(b));
  return T(a) < T(b) ? T(a) : T(b);
}
template <class A, class B, class T = std::common_type_t<A, B, int>>
T max(A a, B b) {
  if constexpr (std::is_floating_point_v<T>) return fmax(T(a), T(b));
  return T(a) > T(b) ? T(a) : T(b);
}

// The C library declares these names for itself, so they cannot be defined as functions.
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __exp2f exp2f
#define __powf powf
inline float rsqrtf(float value) { return 1 / sqrtf(value); }
inline double rsqrt(double value) { return 1 / sqrt(value); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float value) { return 1 / value; }

inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int index = 0; index < 4; ++index) {
    result |= (bytes >> 8 * (selector >> 4 * index & 7) & 0xff) << 8 * index;
  }
  return result;
}

// NOLINTEND(bugprone-reserved-identifier)
