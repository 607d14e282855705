// Hopper's instructions: transaction barriers, the copy engine (TMA) and warpgroup matrix
// multiplies. Each has a host twin in the emulator.
#pragma once

#include <cstdint>

#include "kernels/device/ptx.cuh"
#include "kernels/device/swizzle.h"
#include "kernels/device/tensor_map.cuh"

#ifdef PARAPH_EMULATED
#include "tools/emulator/ptx_sm90.h"
#else

// Only sm_90a has them all. No variant that uses them is chosen on another card.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define PARAPH_SM90_ASM(...) asm volatile(__VA_ARGS__)
#else
#define PARAPH_SM90_ASM(...) __trap()
#endif

namespace paraph {

// An mbarrier is eight bytes of shared memory. A phase completes when `arrivals` threads have
// arrived and every announced byte has landed. Follow the initialisation with fence_proxy_async()
// and __syncthreads().
__device__ inline void mbarrier_init(uint64_t* barrier, int arrivals) {
  PARAPH_SM90_ASM("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)),
                  "r"(arrivals)
                  : "memory");
}

__device__ inline void mbarrier_arrive(uint64_t* barrier) {
  PARAPH_SM90_ASM("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier))
                  : "memory");
}

// Arrives, and announces `bytes` of TMA loads. Zero fill counts too.
__device__ inline void mbarrier_arrive_expect_tx(uint64_t* barrier, int bytes) {
  PARAPH_SM90_ASM(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
      "r"(bytes)
      : "memory");
}

// Waits for the end of the phase with this parity. The first phase is 0, so on a fresh barrier a
// wait for 1 returns at once.
__device__ inline void mbarrier_wait(uint64_t* barrier, int parity) {
  PARAPH_SM90_ASM(
      "{\n"
      ".reg .pred done;\n"
      "retry:\n"
      "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra retry;\n"
      "}" ::"r"(shared_address(barrier)),
      "r"(parity)
      : "memory");
}

// Makes this thread's ordinary writes to shared memory visible to TMA and wgmma.
__device__ inline void fence_proxy_async() {
  PARAPH_SM90_ASM("fence.proxy.async.shared::cta;" ::: "memory");
}

// One thread starts the copy of the box that begins at these coordinates, the contiguous axis
// first. What lies outside the tensor arrives as zeros. `shared` is a multiple of 128 bytes.
__device__ inline void tma_load(void* shared, const TensorMap& map, uint64_t* barrier, int x,
                                int y) {
  PARAPH_SM90_ASM(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%3, %4}], [%2];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(shared_address(barrier)), "r"(x), "r"(y)
      : "memory");
}

__device__ inline void tma_load(void* shared, const TensorMap& map, uint64_t* barrier, int x, int y,
                                int z) {
  PARAPH_SM90_ASM(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%3, %4, %5}], [%2];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(shared_address(barrier)), "r"(x), "r"(y), "r"(z)
      : "memory");
}

__device__ inline void tma_load(void* shared, const TensorMap& map, uint64_t* barrier, int x, int y,
                                int z, int w) {
  PARAPH_SM90_ASM(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%3, %4, %5, %6}], [%2];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(shared_address(barrier)), "r"(x), "r"(y), "r"(z), "r"(w)
      : "memory");
}

// Starts the copy of a box to global memory, less what lies outside the tensor. No coordinate may
// be negative.
__device__ inline void tma_store(const TensorMap& map, const void* shared, int x, int y) {
  PARAPH_SM90_ASM(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2, %3}], [%1];" ::"l"(&map),
      "r"(shared_address(shared)), "r"(x), "r"(y)
      : "memory");
}

__device__ inline void tma_store(const TensorMap& map, const void* shared, int x, int y, int z) {
  PARAPH_SM90_ASM(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%2, %3, %4}], [%1];" ::"l"(&map),
      "r"(shared_address(shared)), "r"(x), "r"(y), "r"(z)
      : "memory");
}

__device__ inline void tma_store(const TensorMap& map, const void* shared, int x, int y, int z,
                                 int w) {
  PARAPH_SM90_ASM(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%2, %3, %4, %5}], [%1];" ::"l"(
          &map),
      "r"(shared_address(shared)), "r"(x), "r"(y), "r"(z), "r"(w)
      : "memory");
}

__device__ inline void tma_store_commit() { PARAPH_SM90_ASM("cp.async.bulk.commit_group;"); }

// Waits until at most `pending` of this thread's groups still read shared memory. A block may not
// exit before that is none.
template <int pending>
__device__ inline void tma_store_wait() {
  PARAPH_SM90_ASM("cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory");
}

// A whole warpgroup gives up registers, or waits for those that another has given up. The count is
// for each thread: a multiple of 8 from 24 to 256. The kernel needs __launch_bounds__.
template <int registers>
__device__ inline void setmaxnreg_decrease() {
  PARAPH_SM90_ASM("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(registers));
}

template <int registers>
__device__ inline void setmaxnreg_increase() {
  PARAPH_SM90_ASM("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(registers));
}

// The inverse of ldmatrix_x4.
__device__ inline void stmatrix_x4(void* row, const uint32_t (&in)[4]) {
  PARAPH_SM90_ASM(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)),
      "r"(in[0]), "r"(in[1]), "r"(in[2]), "r"(in[3])
      : "memory");
}

// The compiler does not know that wgmma writes its sums later. This keeps it from moving their uses
// across a fence or a wait.
__device__ inline void pin_registers(float& value) { asm volatile("" : "+f"(value)::"memory"); }

template <class T, int count>
__device__ inline void pin_registers(T (&values)[count]) {
#pragma unroll
  for (int index = 0; index < count; ++index) pin_registers(values[index]);
}

// Comes before the first wgmma, and again whenever other code has touched its `sums`.
template <class... Sums>
__device__ inline void wgmma_fence(Sums&... sums) {
  (pin_registers(sums), ...);
  PARAPH_SM90_ASM("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void wgmma_commit() {
  PARAPH_SM90_ASM("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most `pending` groups are unfinished. Name the `sums` that are read next.
template <int pending, class... Sums>
__device__ inline void wgmma_wait(Sums&... sums) {
  PARAPH_SM90_ASM("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
  (pin_registers(sums), ...);
}

// clang-format off
#define PARAPH_NAMES_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define PARAPH_NAMES_32 PARAPH_NAMES_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define PARAPH_NAMES_64 PARAPH_NAMES_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define PARAPH_NAMES_128 PARAPH_NAMES_64 \
  ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79" \
  ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95" \
  ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111" \
  ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define PARAPH_SUMS_4(i) "+f"(sum[i]), "+f"(sum[(i) + 1]), "+f"(sum[(i) + 2]), "+f"(sum[(i) + 3])
#define PARAPH_SUMS_16(i) \
  PARAPH_SUMS_4(i), PARAPH_SUMS_4((i) + 4), PARAPH_SUMS_4((i) + 8), PARAPH_SUMS_4((i) + 12)
#define PARAPH_SUMS_32(i) PARAPH_SUMS_16(i), PARAPH_SUMS_16((i) + 16)
#define PARAPH_SUMS_64(i) PARAPH_SUMS_32(i), PARAPH_SUMS_32((i) + 32)
#define PARAPH_SUMS_128(i) PARAPH_SUMS_64(i), PARAPH_SUMS_64((i) + 64)
// Operands are named by position, so the names after the sums differ with their count.
#define PARAPH_WGMMA(n, count, descriptors, flag, majors)                                \
  PARAPH_SM90_ASM("{\n.reg .pred keep;\nsetp.ne.b32 keep, " flag ", 0;\n"                \
                  "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16 "            \
                  "{" PARAPH_NAMES_##count "}, " descriptors ", keep, 1, 1, " majors ";\n}" \
                  : PARAPH_SUMS_##count(0)                                               \
                  : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int(a_major)), "n"(int(b_major)))
#define PARAPH_WGMMA_REGISTERS(n, count, operands, major)                        \
  PARAPH_SM90_ASM("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16 "    \
                  "{" PARAPH_NAMES_##count "}, " operands ", 1, 1, 1, " major ";" \
                  : PARAPH_SUMS_##count(0)                                       \
                  : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(int(b_major)))
// clang-format on

// Starts sum (64 x N, f32) += a (64 x 16) * b (16 x N) on four warps, from two wgmma_descriptor()s
// of bf16. N is twice `count`. Without `accumulate` the old sum is ignored. Thread t's sum[i] is
// row 16 * (t / 32) + t % 32 / 4 + 8 * (i / 2 % 2), column 8 * (i / 4) + 2 * (t % 4) + i % 2.
template <Major a_major = Major::k, Major b_major = Major::k, int count>
__device__ inline void wgmma_m64k16(float (&sum)[count], uint64_t a, uint64_t b,
                                    bool accumulate = true) {
  if constexpr (count == 16) {
    PARAPH_WGMMA(32, 16, "%16, %17", "%18", "%19, %20");
  } else if constexpr (count == 32) {
    PARAPH_WGMMA(64, 32, "%32, %33", "%34", "%35, %36");
  } else if constexpr (count == 64) {
    PARAPH_WGMMA(128, 64, "%64, %65", "%66", "%67, %68");
  } else {
    static_assert(count == 128, "N is 32, 64, 128 or 256");
    PARAPH_WGMMA(256, 128, "%128, %129", "%130", "%131, %132");
  }
}

// The same with `a` in registers: each warp holds 16 rows, as for mma_m16n8k16. A wgmma_fence comes
// between writing them and this, and they may not be written again until it has been waited for.
template <Major b_major, int count>
__device__ inline void wgmma_m64k16(float (&sum)[count], const uint32_t (&a)[4], uint64_t b) {
  if constexpr (count == 16) {
    PARAPH_WGMMA_REGISTERS(32, 16, "{%16, %17, %18, %19}, %20", "%21");
  } else if constexpr (count == 32) {
    PARAPH_WGMMA_REGISTERS(64, 32, "{%32, %33, %34, %35}, %36", "%37");
  } else {
    static_assert(count == 64, "N is 32, 64 or 128");
    PARAPH_WGMMA_REGISTERS(128, 64, "{%64, %65, %66, %67}, %68", "%69");
  }
}

// pack_bf16x2 after a ReLU, in the same one instruction. A NaN stays a NaN.
__device__ inline uint32_t pack_rectified_bf16x2(float low, float high) {
  uint32_t packed = 0;
  PARAPH_SM90_ASM("cvt.rn.relu.bf16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(high), "f"(low));
  return packed;
}

}  // namespace paraph

#endif
