// Lets a test run on the CPU, and on the GPU or the emulator where the build and machine have one.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "kernels/device/device.h"

namespace paraph {

inline std::vector<std::string> device_names() {
  if (cuda_device_count() == 0) return {"cpu"};
  return {"cpu", "cuda"};
}

inline Device& device_named(const std::string& name) {
  return name == "cpu" ? cpu_device() : cuda_device();
}

class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  static Device& device() { return device_named(GetParam()); }
};

#define PARAPH_ON_EVERY_DEVICE(suite)                                    \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(device_names()), \
                           [](const auto& test) { return test.param; })

}  // namespace paraph
