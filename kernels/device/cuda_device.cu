#include <cuda_runtime.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "kernels/device/device.h"
#include "kernels/device/launch.cuh"
#include "kernels/device/out_of_memory.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

constexpr int oldest_compute_capability = 75;

// Runs only on a card that the build has code for, and tells whether that code is all of sm_90a.
__global__ void probe_kernel(bool* has_wgmma) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(PARAPH_EMULATED)
  *has_wgmma = true;
#else
  *has_wgmma = false;
#endif
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, index));
    info_.name = properties.name;
    info_.is_cuda = true;
#ifdef PARAPH_EMULATED
    info_.is_emulated = true;
#endif
    info_.compute_capability = properties.major * 10 + properties.minor;
    info_.has_fast_bf16 = info_.compute_capability >= 80;
    info_.multiprocessors = properties.multiProcessorCount;
    info_.shared_bytes_per_block = properties.sharedMemPerBlockOptin;
    info_.memory_bytes = properties.totalGlobalMem;
    if (info_.compute_capability < oldest_compute_capability) {
      throw InputError(fmt::format("{} is sm_{}, and Paraph needs sm_{} or later", info_.name,
                                   info_.compute_capability, oldest_compute_capability));
    }
    check_cuda(cudaSetDevice(index));
    cudaStream_t created = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
    stream_ = created;
    expect_code_for_this_card();
  }

  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, std::max<size_t>(bytes, 1));
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw OutOfMemory(info_.name, bytes, free_bytes());
    }
    check_cuda(status);
    return memory;
  }

  // A fault here is sticky, so the next checked call reports it.
  void release(void* memory) noexcept override { cudaFree(memory); }

  size_t free_bytes() override {
    size_t free = 0;
    size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total));
    return free;
  }

  // The driver has staged pageable memory by the time an asynchronous copy returns.
  void upload(void* to, const void* host, size_t bytes) override {
    check_cuda(cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice, queue()));
  }

  void download(void* host, const void* from, size_t bytes) override {
    check_cuda(cudaMemcpyAsync(host, from, bytes, cudaMemcpyDeviceToHost, queue()));
    synchronize();
  }

  void copy(void* to, const void* from, size_t bytes) override {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, queue()));
  }

  void fill(void* to, uint8_t byte, size_t bytes) override {
    check_cuda(cudaMemsetAsync(to, byte, bytes, queue()));
  }

  void synchronize() override { check_cuda(cudaStreamSynchronize(queue())); }

  Work record(Work work) override {
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamBeginCapture(queue(), cudaStreamCaptureModeThreadLocal));
    try {
      work();
    } catch (...) {
      // Leave the stream usable; the first fault is the one to report.
      if (cudaStreamEndCapture(queue(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      cudaGetLastError();
      throw;
    }
    check_cuda(cudaStreamEndCapture(queue(), &graph));
    const std::shared_ptr<void> graph_owner(graph, cudaGraphDestroy);
    cudaGraphExec_t executable = nullptr;
    check_cuda(cudaGraphInstantiate(&executable, graph, 0));
    const std::shared_ptr<void> owner(executable, cudaGraphExecDestroy);
    return [this, executable, owner] { check_cuda(cudaGraphLaunch(executable, queue())); };
  }

  double seconds(const Work& work) override {
    const auto start = mark();
    work();
    const auto stop = mark();
    check_cuda(cudaEventSynchronize(stop.get()));
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
    return milliseconds * 1e-3;
  }

 private:
  void expect_code_for_this_card() {
    const bool is_hopper = info_.compute_capability == 90;
    const Buffer answer(*this, sizeof(bool));
    cudaLaunchConfig_t config{.gridDim = 1, .blockDim = 1, .stream = queue()};
    const cudaError_t status =
        cudaLaunchKernelEx(&config, probe_kernel, reinterpret_cast<bool*>(answer.data()));
    if (status != cudaErrorNoKernelImageForDevice) {
      check_cuda(status);
      bool has_wgmma = false;
      download(&has_wgmma, answer.data(), sizeof(bool));
      if (has_wgmma || !is_hopper) return;
    }
    throw InputError(fmt::format(
        "{} is sm_{}, which this build has no code for: rebuild with PARAPH_CUDA_ARCHITECTURES={}",
        info_.name, info_.compute_capability,
        is_hopper                       ? "90a"
        : info_.compute_capability < 80 ? "75"
                                        : "80"));
  }

  cudaStream_t queue() const { return static_cast<cudaStream_t>(stream_); }

  std::shared_ptr<std::remove_pointer_t<cudaEvent_t>> mark() {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreate(&event));
    std::shared_ptr<std::remove_pointer_t<cudaEvent_t>> owner(event, cudaEventDestroy);
    check_cuda(cudaEventRecord(event, queue()));
    return owner;
  }
};

}  // namespace

void check_cuda(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory("the GPU", "CUDA has no room to work");
  if (status != cudaSuccess) {
    throw std::runtime_error(fmt::format("CUDA: {}", cudaGetErrorString(status)));
  }
}

Device& cuda_device(int index) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw InputError(status == cudaErrorInsufficientDriver
                         ? "no NVIDIA driver, or one older than this build's CUDA"
                         : fmt::format("no usable GPU: {}", cudaGetErrorString(status)));
  }
  if (index < 0 || index >= count) {
    throw InputError(fmt::format("no GPU number {}: this machine has {}", index, count));
  }
  static std::map<int, CudaDevice> devices;
  try {
    Device& device = devices.try_emplace(index, index).first->second;
    check_cuda(cudaSetDevice(index));
    return device;
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    // Such as a card that another process holds alone, or has filled.
    throw InputError(fmt::format("GPU number {} cannot be used: {}", index, error.what()));
  }
}

int cuda_device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

}  // namespace paraph
