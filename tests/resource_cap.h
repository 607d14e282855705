#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstdlib>
#include <fstream>
#include <string>

namespace paraph {

struct ResourceCap {
  rlim_t megabytes;  // beyond what the process holds already
  rlim_t cpu_seconds;

  void impose() const {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmData:") continue;
    rlim_t held_kilobytes = 0;
    status >> held_kilobytes;
    const rlim_t bytes = (held_kilobytes << 10) + (megabytes << 20);
    const rlimit memory{bytes, bytes};
    const rlimit time{cpu_seconds, cpu_seconds};
    if (setrlimit(RLIMIT_DATA, &memory) != 0 || setrlimit(RLIMIT_CPU, &time) != 0) std::abort();
  }
};

// Runs `checks` in a child process under the cap. They must not use OpenMP, which forks badly.
template <class Checks>
void expect_within(ResourceCap cap, Checks checks) {
  EXPECT_EXIT(
      {
        cap.impose();
        checks();
        std::_Exit(testing::Test::HasFailure() ? 1 : 0);
      },
      testing::ExitedWithCode(0), "");
}

}  // namespace paraph
