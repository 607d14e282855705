// The host twins of kernels/device/ptx_sm90.cuh, which says what each one does.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>

#include "kernels/device/swizzle.h"
#include "tools/emulator/ptx.h"

namespace paraph {
namespace emulator {

using Coordinates = std::array<int, 4>;

void load_tile(void* shared, const CUtensorMap& map, uint64_t* barrier, int rank, Coordinates at);
void store_tile(const CUtensorMap& map, const void* shared, int rank, Coordinates at);
void wait_for_stores(int pending_groups);
void set_register_limit(int registers);

struct Wgmma {
  int n;
  uint64_t a, b;
  Major a_major, b_major;
  bool accumulate;

  bool operator==(const Wgmma&) const = default;
};

void fence_wgmma();
// With a `fragment`, that is the thread's part of a, and the descriptor is not used.
void start_wgmma(const Wgmma& wgmma, float* sum, const uint32_t* fragment = nullptr);
void wait_for_wgmma(int pending_groups);

}  // namespace emulator

void mbarrier_init(uint64_t* barrier, int arrivals);
void mbarrier_arrive(uint64_t* barrier);
void mbarrier_arrive_expect_tx(uint64_t* barrier, int bytes);
void mbarrier_wait(uint64_t* barrier, int parity);
void fence_proxy_async();

template <class... Integers>
void tma_load(void* shared, const CUtensorMap& map, uint64_t* barrier, Integers... at) {
  emulator::load_tile(shared, map, barrier, sizeof...(at), {static_cast<int>(at)...});
}

template <class... Integers>
void tma_store(const CUtensorMap& map, const void* shared, Integers... at) {
  emulator::store_tile(map, shared, sizeof...(at), {static_cast<int>(at)...});
}

void tma_store_commit();

template <int pending>
void tma_store_wait() {
  emulator::wait_for_stores(pending);
}

template <int registers>
void setmaxnreg_decrease() {
  static_assert(registers % 8 == 0 && registers >= 24 && registers <= 256);
  emulator::set_register_limit(registers);
}

template <int registers>
void setmaxnreg_increase() {
  setmaxnreg_decrease<registers>();
}

void stmatrix_x4(void* row, const uint32_t (&in)[4]);

template <class Sums>
void pin_registers(Sums&) {}

template <class... Sums>
void wgmma_fence(Sums&...) {
  emulator::fence_wgmma();
}

void wgmma_commit();

template <int pending, class... Sums>
void wgmma_wait(Sums&...) {
  emulator::wait_for_wgmma(pending);
}

template <Major a_major = Major::k, Major b_major = Major::k, int count>
void wgmma_m64k16(float (&sum)[count], uint64_t a, uint64_t b, bool accumulate = true) {
  static_assert(count == 16 || count == 32 || count == 64 || count == 128);
  emulator::start_wgmma({2 * count, a, b, a_major, b_major, accumulate}, sum);
}

template <Major b_major, int count>
void wgmma_m64k16(float (&sum)[count], const uint32_t (&a)[4], uint64_t b) {
  static_assert(count == 16 || count == 32 || count == 64);
  emulator::start_wgmma({2 * count, 0, b, Major::k, b_major, true}, sum, a);
}

inline uint32_t pack_rectified_bf16x2(float low, float high) {
  return pack_bf16x2(low <= 0 ? 0 : low, high <= 0 ? 0 : high);
}

}  // namespace paraph
