// The bias gradient that a data gradient on the CPU takes on its way through a ReLU. Threads take
// blocks in no fixed order, so each block has sums of its own, and those are added in order.
#pragma once

#include <algorithm>

#include "kernels/matmul/pass.h"

namespace paraph::matmul {

struct BiasSums {
  float* dbias = nullptr;  // null: none are wanted
  int channels = 0;
  int blocks = 0;
  ScratchArray of_blocks;

  float* of_block(const Context& context, int block) const {
    return as<float>(of_blocks.in(context, block));
  }

  // Every thread of a parallel region calls each of these. A barrier must follow the first.
  void clear(const Context& context) const {
    if (dbias == nullptr) return;
#pragma omp for nowait
    for (int block = 0; block < blocks; ++block) {
      std::fill_n(of_block(context, block), of_blocks.words, 0.0F);
    }
  }

  void add_up(const Context& context) const {
    if (dbias == nullptr) return;
#pragma omp barrier
    constexpr int line = cache_line / sizeof(float);
#pragma omp for nowait
    for (int first = 0; first < channels; first += line) {
      double totals[line] = {};
      const int count = std::min(line, channels - first);
      for (int block = 0; block < blocks; ++block) {
        const float* sums = of_block(context, block) + first;
        for (int channel = 0; channel < count; ++channel) totals[channel] += sums[channel];
      }
      std::copy_n(totals, count, dbias + first);
    }
  }
};

}  // namespace paraph::matmul
