#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace paraph {

// What variants are chosen by.
struct DeviceInfo {
  std::string name;
  bool is_cuda = false;
  bool is_emulated = false;
  bool has_fast_bf16 = false;
  int compute_capability = 0;  // 90 on an H100, 0 on the CPU
  int multiprocessors = 0;
  size_t shared_bytes_per_block = 0;  // with the opt-in above 48 KB
  size_t memory_bytes = 0;
};

// Memory and one in-order queue of work. On the CPU the queue runs at once.
class Device {
 public:
  using Work = std::function<void()>;

  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }
  // The queue's cudaStream_t; null on the CPU.
  void* stream() const { return stream_; }

  // Aligned to 256 bytes and not initialised.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual size_t free_bytes() = 0;

  // `host` may be reused as soon as this returns.
  virtual void upload(void* to, const void* host, size_t bytes) = 0;
  // Waits for the queue.
  virtual void download(void* host, const void* from, size_t bytes) = 0;
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void fill(void* to, uint8_t byte, size_t bytes) = 0;
  virtual void synchronize() = 0;

  // Returns a call that repeats what `work` enqueues: on CUDA, the replay of one graph.
  virtual Work record(Work work) = 0;
  // Runs `work` and returns how long the device took.
  virtual double seconds(const Work& work) = 0;

 protected:
  DeviceInfo info_;
  void* stream_ = nullptr;
};

Device& cpu_device();
void set_cpu_threads(int threads);
int cpu_threads();

// Throws InputError with the reason when that GPU cannot be used.
Device& cuda_device(int index = 0);
// Zero when there is no driver or the build has no CUDA.
int cuda_device_count();

// Owns device memory.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, size_t bytes)
      : memory_(static_cast<std::byte*>(device.allocate(bytes)), Release{&device}) {}

  std::byte* data() const { return memory_.get(); }

 private:
  struct Release {
    Device* device;
    void operator()(std::byte* memory) const { device->release(memory); }
  };
  std::unique_ptr<std::byte, Release> memory_;
};

}  // namespace paraph
