// Compares what an instruction gives on this build's CUDA device with what a real GPU gave. That
// holds the emulator to the hardware. With PARAPH_RECORD_FIXTURES=DIR, a real GPU writes the
// fixtures to DIR instead.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "tests/kernels/ptx_harness.cuh"

namespace paraph {

template <int compute_capability, int newest = 1000>
class NeedsCard : public testing::Test {
  void SetUp() override {
    const int found = cuda_device_count() > 0 ? cuda_device().info().compute_capability : 0;
    if (found < compute_capability || found > newest) {
      GTEST_SKIP() << "needs a CUDA device with sm_" << compute_capability;
    }
  }
};

// One FNV-1a hash for each sixteenth of the output: a short line, which still shows where two
// outputs differ.
template <class T>
std::string digest(const std::vector<T>& output) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(output.data());
  const size_t size = output.size() * sizeof(T);
  std::string text = fmt::format("{} bytes:", size);
  for (size_t part = 0; part < 16; ++part) {
    uint32_t hash = 2166136261U;
    for (size_t at = size * part / 16; at < size * (part + 1) / 16; ++at) {
      hash = (hash ^ bytes[at]) * 16777619U;
    }
    text += fmt::format(" {:08x}", hash);
  }
  return text;
}

// A test's outputs, one named line each, under the name of the card.
class Fixture {
 public:
  template <class T>
  void add(const std::string& name, const DeviceArray<T>& output) {
    lines_.push_back(name + ", " + digest(output.read()));
  }

  // For a test that also knows the right values, and so can do without a recording.
  void check_if_recorded() const {
    if (std::getenv("PARAPH_RECORD_FIXTURES") != nullptr || std::filesystem::exists(path()))
      check();
  }

  void check() const {
    const std::string file = path().filename();
    if (const char* folder = std::getenv("PARAPH_RECORD_FIXTURES")) return record(folder, file);
    std::ifstream recorded(path());
    std::string card;
    ASSERT_TRUE(std::getline(recorded, card)) << "no fixture " << file;
    for (const std::string& line : lines_) {
      std::string expected;
      std::getline(recorded, expected);
      EXPECT_EQ(line, expected) << "as recorded on " << card;
    }
  }

 private:
  static std::filesystem::path path() {
    const std::string test = testing::UnitTest::GetInstance()->current_test_info()->name();
    const auto program = std::filesystem::read_symlink("/proc/self/exe");
    return program.parent_path() / PARAPH_FIXTURES / (test + ".txt");
  }

  void record(const std::filesystem::path& folder, const std::string& file) const {
    ASSERT_FALSE(cuda_device().info().is_emulated) << "fixtures come from a real GPU";
    std::filesystem::create_directories(folder);
    std::ofstream out(folder / file);
    out << cuda_device().info().name << '\n';
    for (const std::string& line : lines_) out << line << '\n';
    ASSERT_TRUE(out.flush()) << "cannot write " << folder / file;
  }

  std::vector<std::string> lines_;
};

}  // namespace paraph
