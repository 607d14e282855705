#pragma once

#include "kernels/matmul/multiplier.h"

namespace paraph::matmul {

// Brings a matrix into L2 in portions, which the caller spreads among its arithmetic. All at once,
// the requests would fill the queue of misses and stall like loads.
class Prefetcher {
 public:
  Prefetcher(const Matrix& matrix, int portions)
      : row_(matrix.at(0)),
        rows_left_(matrix.rows),
        row_bytes_(matrix.columns * matrix.value_bytes()),
        stride_bytes_(matrix.stride * matrix.value_bytes()),
        portion_bytes_(ceil_div<int64_t>(rows_left_ * row_bytes_, portions)) {}

  void fetch_portion() {
    for (int64_t wanted = portion_bytes_; wanted > 0 && rows_left_ > 0;) {
      const int64_t end = std::min(row_bytes_, offset_ + wanted);
      wanted -= end - offset_;
      for (; offset_ < end; offset_ += cache_line) __builtin_prefetch(row_ + offset_, 0, 2);
      if (offset_ < row_bytes_) return;
      offset_ = 0;
      if (--rows_left_ > 0) row_ += stride_bytes_;
    }
  }

 private:
  const std::byte* row_;
  int rows_left_;
  int64_t row_bytes_;
  int64_t stride_bytes_;
  int64_t portion_bytes_;
  int64_t offset_ = 0;
};

}  // namespace paraph::matmul
