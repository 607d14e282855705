// The instructions that C++ cannot spell. Each has a host twin in the emulator.
#pragma once

#include <cstdint>

#include "kernels/device/bf16.h"

#ifdef PARAPH_EMULATED
#include "tools/emulator/ptx.h"
#else

// Every kernel is compiled for every architecture. Below sm_80 these instructions do not exist and
// no variant that uses them is chosen.
#if __CUDA_ARCH__ >= 800
#define PARAPH_SM80_ASM(...) asm volatile(__VA_ARGS__)
#else
#define PARAPH_SM80_ASM(...) __trap()
#endif

namespace paraph {

// The block's dynamic shared memory, aligned to 1024 bytes. Kernels declare no other, which lets
// the emulator poison and bound all of it.
template <class T>
__device__ inline T* shared_memory() {
  extern __shared__ __align__(1024) unsigned char dynamic_shared[];
  return reinterpret_cast<T*>(dynamic_shared);
}

__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Starts a 16-byte copy. When not `valid` it reads nothing and writes zeros.
__device__ inline void cp_async_16(void* shared, const void* global, bool valid) {
  PARAPH_SM80_ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)),
                  "l"(global), "r"(valid ? 16 : 0));
}

// Closes the copies that this thread has started into one group.
__device__ inline void cp_async_commit() { PARAPH_SM80_ASM("cp.async.commit_group;"); }

// Waits until at most `pending` of this thread's groups are unfinished.
template <int pending>
__device__ inline void cp_async_wait() {
  PARAPH_SM80_ASM("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

// Loads four 8x8 matrices of 16-bit values. Lane l names row l % 8 of matrix l / 8, and receives
// from each matrix row l / 4, columns 2 * (l % 4) and the next.
__device__ inline void ldmatrix_x4(uint32_t (&out)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"(shared_address(row)));
}

// As ldmatrix_x4, with each matrix transposed.
__device__ inline void ldmatrix_x4_trans(uint32_t (&out)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"(shared_address(row)));
}

// sum (16x8, f32) += a (16x16, bf16) * b (16x8, bf16), spread over the warp's registers.
__device__ inline void mma_m16n8k16(float (&sum)[4], const uint32_t (&a)[4], uint32_t b0,
                                    uint32_t b1) {
  PARAPH_SM80_ASM(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// 1 / sqrt(value), to about two units in the last place. It is one instruction, where rsqrtf takes
// four to allow for denormals.
__device__ inline float inverse_root(float value) {
  float root;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
  return root;
}

// In each half of the words, which hold two bf16: sum + value where left equals right, and sum
// elsewhere. `value` is finite, and `left` and `right` are finite and above zero.
__device__ inline uint32_t add_where_equal(uint32_t sum, uint32_t value, uint32_t left,
                                           uint32_t right) {
#if __CUDA_ARCH__ >= 900
  uint32_t ones;
  asm("set.eq.bf16x2.bf16x2 %0, %1, %2;" : "=r"(ones) : "r"(left), "r"(right));
#else
  [[maybe_unused]] const uint32_t ones =
      ((0x80008000U - (left ^ right)) >> 15 & 0x10001U) * 0x3f80U;
#endif
  PARAPH_SM80_ASM("fma.rn.bf16x2 %0, %1, %2, %0;" : "+r"(sum) : "r"(ones), "r"(value));
  return sum;
}

// Rounds two floats to bf16, `low` in the lower half of the word.
__device__ inline uint32_t pack_bf16x2(float low, float high) {
#if __CUDA_ARCH__ >= 800
  uint32_t packed;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(high), "f"(low));
  return packed;
#else
  return bf16(low).bits | (uint32_t{bf16(high).bits} << 16);
#endif
}

}  // namespace paraph

#endif
