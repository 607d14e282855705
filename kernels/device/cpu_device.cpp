#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "kernels/device/device.h"
#include "kernels/device/host_memory.h"
#include "kernels/device/out_of_memory.h"
#include "kernels/device/platform.h"
#include "kernels/device/simd_target.h"

namespace paraph {
namespace {

class CpuDevice final : public Device {
 public:
  CpuDevice() {
    info_.name = "CPU";
    info_.memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    info_.has_fast_bf16 = instruction_set() == InstructionSet::avx512_bf16;
  }

  void* allocate(size_t bytes) override {
    // Huge pages spare large tensors most of their page faults and TLB misses.
    constexpr size_t huge_page = size_t{2} << 20;
    const size_t alignment = bytes >= huge_page ? huge_page : 256;
    const size_t padded = round_up(std::max<size_t>(bytes, 1), alignment);
    void* memory = fits_in_host_memory(bytes) ? std::aligned_alloc(alignment, padded) : nullptr;
    if (memory == nullptr) throw OutOfMemory("the CPU", bytes, free_bytes());
    if (alignment == huge_page) madvise(memory, padded, MADV_HUGEPAGE);
    return memory;
  }

  void release(void* memory) noexcept override { std::free(memory); }
  size_t free_bytes() override { return available_host_bytes(); }

  void upload(void* to, const void* host, size_t bytes) override { copy(to, host, bytes); }
  void download(void* host, const void* from, size_t bytes) override { copy(host, from, bytes); }
  void copy(void* to, const void* from, size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  void fill(void* to, uint8_t byte, size_t bytes) override { std::memset(to, byte, bytes); }
  void synchronize() override {}

  Work record(Work work) override { return work; }

  double seconds(const Work& work) override {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
};

}  // namespace

Device& cpu_device() {
  static CpuDevice device;
  return device;
}

void set_cpu_threads(int threads) { omp_set_num_threads(threads); }

int cpu_threads() { return omp_get_max_threads(); }

}  // namespace paraph
