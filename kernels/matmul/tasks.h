#pragma once

#include <omp.h>

#include <atomic>
#include <vector>

#include "kernels/matmul/pass.h"

namespace paraph::matmul {

// Numbered tasks for the threads of a parallel region. Each thread starts on its even share, which
// is the part of the batch that it had in the kernel before and may still have in its caches. It
// then helps the others, so a slow or busy core holds up nobody.
class Tasks {
 public:
  Tasks(int count, int threads) : count_(count), shares_(threads) {}

  // Every thread calls this. It does not wait for the others.
  template <class Run>
  void take_all(const Run& run) {
    const auto threads = static_cast<int>(shares_.size());
    for (int turn = 0; turn < threads; ++turn) {
      const int owner = (omp_get_thread_num() + turn) % threads;
      const Share share(count_, threads, owner);
      std::atomic<int>& taken = shares_[owner].taken;
      for (int task = share.begin + taken++; task < share.end; task = share.begin + taken++) run(task);
    }
  }

 private:
  struct alignas(cache_line) Progress {
    std::atomic<int> taken{0};
  };

  int count_;
  std::vector<Progress> shares_;
};

}  // namespace paraph::matmul
