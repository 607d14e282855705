#include "models/data/parallel.h"

#include <atomic>
#include <exception>
#include <mutex>

namespace paraph {

// No exception may leave a parallel loop, so it is kept for later.
void for_each_in_parallel(int64_t count, std::string_view task, const Progress& progress,
                          const std::function<void(int64_t)>& work) {
  std::atomic<int64_t> first_failed = count;
  std::exception_ptr failure;
  std::mutex mutex;
  int64_t done = 0;
#pragma omp parallel for schedule(dynamic)
  for (int64_t index = 0; index < count; ++index) {
    if (index > first_failed) continue;
    try {
      work(index);
      const std::lock_guard lock(mutex);
      if (progress) progress(task, ++done, count);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (index < first_failed) {
        first_failed = index;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace paraph
