#pragma once

#include <stdexcept>
#include <utility>

#include "kernels/device/device.h"

namespace paraph {

// Stands in for a device while a step is planned only to be looked at. It has no memory, so a plan
// of any size costs nothing, and none can run.
class DryDevice final : public Device {
 public:
  // Variants are chosen as on a device like this.
  explicit DryDevice(DeviceInfo like = {}) {
    info_ = std::move(like);
    info_.memory_bytes = 0;
  }

  // Not null, which to a kernel means that an operand is absent.
  void* allocate(size_t /*bytes*/) override { return &nowhere_; }
  void release(void* /*memory*/) noexcept override {}
  size_t free_bytes() override { return 0; }

  void upload(void* /*to*/, const void* /*host*/, size_t /*bytes*/) override {}
  void copy(void* /*to*/, const void* /*from*/, size_t /*bytes*/) override {}
  void fill(void* /*to*/, uint8_t /*byte*/, size_t /*bytes*/) override {}
  void synchronize() override {}

  void download(void* /*host*/, const void* /*from*/, size_t /*bytes*/) override { refuse(); }
  Work record(Work /*work*/) override { refuse(); }
  double seconds(const Work& /*work*/) override { refuse(); }

 private:
  [[noreturn]] static void refuse() { throw std::logic_error("nothing runs on a dry device"); }

  alignas(256) std::byte nowhere_{};
};

// Values meant for a dry device need not be made.
inline bool is_dry(const Device& device) { return device.info().memory_bytes == 0; }

}  // namespace paraph
