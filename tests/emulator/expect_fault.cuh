#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "tests/kernels/ptx_harness.cuh"
#include "tools/emulator/card.h"

namespace paraph {

using testing::Each;
using testing::HasSubstr;

// What `work` throws; empty if it does not.
template <class Work>
std::string error_of(Work work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

template <class Kernel, class... Arguments>
std::string fault_of(Kernel kernel, const LaunchShape& shape, const Arguments&... arguments) {
  return error_of([&] { run_kernel(kernel, shape, arguments...); });
}

inline int count_nans(const std::vector<float>& values) {
  return std::count_if(values.begin(), values.end(), [](float value) { return std::isnan(value); });
}

// Runs on an sm_90 whatever the environment asks for, and lets a test change the card.
class Emulator : public testing::Test {
  void SetUp() override { emulator::card() = {90, 227 << 10}; }
  void TearDown() override { emulator::card() = chosen_; }

  emulator::Card chosen_ = emulator::card();
};

}  // namespace paraph
