#pragma once

#include <numeric>

#include "kernels/matmul/multiplier.h"

namespace paraph::matmul {

// Brings a matrix into the cache at the pace of some products, so that memory and arithmetic
// overlap. Many requests at once would overflow the queue of misses. Work counts rows times steps.
class Prefetcher {
 public:
  Prefetcher(const Matrix& matrix, int64_t total_work)
      : row_(matrix.at(0)),
        rows_left_(matrix.rows),
        row_bytes_(matrix.columns * matrix.value_bytes()),
        stride_bytes_(matrix.stride * matrix.value_bytes()),
        rate_(ceil_div(rows_left_ * ceil_div<int64_t>(row_bytes_, cache_line) * one_line,
                       total_work)) {}

  void advance(int64_t work) {
    int64_t due = due_ + work * rate_;
    int64_t offset = offset_;
    for (; due >= one_line && rows_left_ > 0; due -= one_line) {
      __builtin_prefetch(row_ + offset);
      offset += cache_line;
      if (offset < row_bytes_) continue;
      offset = 0;
      if (--rows_left_ > 0) row_ += stride_bytes_;
    }
    due_ = due;
    offset_ = offset;
  }

 private:
  static constexpr int64_t one_line = 1 << 20;  // in the fixed point of rate_ and due_

  const std::byte* row_;
  int rows_left_;
  int64_t row_bytes_;
  int64_t stride_bytes_;
  int64_t rate_;
  int64_t due_ = 0;
  int64_t offset_ = 0;
};

// A long sum cut into turns of a few steps, since prefetchers advance only between turns.
struct Turns {
  Loop middle;
  Loop inner;

  explicit Turns(const Loop& sum) : inner(sum) {
    const int steps = std::gcd(sum.count, 32);
    if (steps < 8) return;
    inner.count = steps;
    middle = {sum.count / steps, sum.left * steps, sum.right * steps};
  }
};

}  // namespace paraph::matmul
