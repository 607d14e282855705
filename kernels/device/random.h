#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "kernels/device/philox.h"

namespace paraph {

// Philox draws on the host. Unlike <random>'s distributions, they are the same under every standard
// library. Each (seed, stream) is an independent sequence.
class Random {
 public:
  explicit Random(uint64_t seed, uint64_t stream = 0) : seed_(seed), stream_(stream) {}

  uint64_t bits() {
    const uint64_t draw = draws_++;
    const PhiloxWords words = philox({low(draw), high(draw), low(stream_), high(stream_)}, seed_);
    return uint64_t{words.y} << 32 | words.x;
  }

  // In [from, to).
  double uniform(double from = 0, double to = 1) {
    return from + (to - from) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  double normal(double mean = 0, double deviation = 1) {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return mean + deviation * radius * std::cos(2 * std::numbers::pi * uniform());
  }

  // In [0, count).
  int below(int count) { return static_cast<int>(bits() % static_cast<uint64_t>(count)); }

  bool chance(double probability) { return uniform() < probability; }

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (int last = static_cast<int>(values.size()) - 1; last > 0; --last) {
      std::swap(values[last], values[below(last + 1)]);
    }
  }

 private:
  static uint32_t low(uint64_t value) { return static_cast<uint32_t>(value); }
  static uint32_t high(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

  uint64_t seed_;
  uint64_t stream_;
  uint64_t draws_ = 0;
};

}  // namespace paraph
