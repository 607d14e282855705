#pragma once

#include <omp.h>

#include <array>
#include <atomic>

#include "kernels/matmul/pass.h"

namespace paraph::matmul {

// Numbered tasks for the threads of a parallel region. Each thread starts on its even share, which
// is the part of the batch that it had in the kernel before and may still have in its caches. It
// then helps the others, so a slow or busy core holds up nobody.
class Tasks {
 public:
  Tasks(int count, int threads) : count_(count), shares_(std::min(threads, most_shares)) {}

  // Every thread calls this. It returns once all tasks are done.
  template <class Run>
  void take_all(const Run& run) {
    for (int turn = 0; turn < shares_; ++turn) {
      const int owner = (omp_get_thread_num() + turn) % shares_;
      const Part share(count_, shares_, owner);
      std::atomic<int>& taken = progress_[owner].taken;
      for (int task = share.begin + taken++; task < share.end; task = share.begin + taken++) {
        run(task);
      }
    }
#pragma omp barrier
  }

 private:
  static constexpr int most_shares = 64;  // further threads double up

  struct alignas(cache_line) Progress {
    std::atomic<int> taken{0};
  };

  int count_;
  int shares_;
  std::array<Progress, most_shares> progress_;
};

}  // namespace paraph::matmul
