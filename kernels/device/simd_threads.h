// How the `simd` rung shares work among threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/device/device.h"
#include "kernels/device/platform.h"

namespace paraph {

// One thread's part of the work. It depends only on the thread count, so sums repeat exactly.
struct Share {
  int index;
  int shares;

  struct Span {
    int64_t begin;
    int64_t end;
  };

  // This share of `count` things, cut only at multiples of `grain`.
  Span of(int64_t count, int64_t grain = 1) const {
    const int64_t grains = ceil_div(count, grain);
    const auto cut = [&](int at) { return std::min(grains * at / shares * grain, count); };
    return {cut(index), cut(index + 1)};
  }
};

// Calls `body(share)` once for each of cpu_threads() shares. One thread takes them all if the work
// is too small to repay waking the others.
template <class Body>
void for_each_share(const Body& body, bool is_small = false) {
  const int shares = cpu_threads();
#pragma omp parallel for schedule(static, 1) if (!is_small)
  for (int index = 0; index < shares; ++index) body(Share{index, shares});
}

// A core's prefetchers read on past the end of what it uses, and so would keep taking lines from a
// core that writes there. This many unused bytes lie before each thread's scratch.
constexpr size_t thread_gap = 16 << 10;

// One array for each share.
template <class T>
struct PerShare {
  std::byte* first;
  size_t pitch;

  T* operator[](int share) const { return reinterpret_cast<T*>(first + share * pitch); }
};

// Hands out a launch's workspace piece by piece, each on cache lines of its own.
class Scratch {
 public:
  explicit Scratch(void* workspace) : next_(static_cast<std::byte*>(workspace)) {}

  template <class T>
  static size_t bytes_for(size_t count) {
    return round_up<size_t>(count * sizeof(T), 64);
  }

  template <class T>
  T* take(size_t count) {
    T* piece = reinterpret_cast<T*>(next_);
    next_ += bytes_for<T>(count);
    return piece;
  }

  template <class T>
  static size_t bytes_for_shares(size_t count) {
    return cpu_threads() * (thread_gap + bytes_for<T>(count));
  }

  template <class T>
  PerShare<T> take_for_shares(size_t count) {
    return {take<std::byte>(bytes_for_shares<T>(count)) + thread_gap,
            thread_gap + bytes_for<T>(count)};
  }

 private:
  std::byte* next_;
};

}  // namespace paraph
