// Runs small hand-written kernels on whichever CUDA device the build has.
#pragma once

#include <vector>

#include "kernels/device/bf16.h"
#include "kernels/device/device.h"
#include "kernels/device/launch.cuh"
#include "kernels/device/random.h"

namespace paraph {

// Small whole numbers, so that sums of products are exact in any order.
inline std::vector<bf16> seeded_values(size_t count, uint64_t seed) {
  Random random(seed);
  std::vector<bf16> values(count);
  for (bf16& value : values) value = bf16(static_cast<float>(random.below(255) - 127));
  return values;
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) : count_(count), buffer_(cuda_device(), count * sizeof(T)) {}
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    cuda_device().upload(data(), values.data(), count_ * sizeof(T));
  }

  T* data() const { return reinterpret_cast<T*>(buffer_.data()); }

  std::vector<T> read() const {
    std::vector<T> values(count_);
    cuda_device().download(values.data(), data(), count_ * sizeof(T));
    return values;
  }

 private:
  size_t count_;
  Buffer buffer_;
};

template <class Kernel, class... Arguments>
void run_kernel(Kernel kernel, const LaunchShape& shape, const Arguments&... arguments) {
  launch(Context{cuda_device()}, kernel, shape, arguments...);
  cuda_device().synchronize();
}

}  // namespace paraph
