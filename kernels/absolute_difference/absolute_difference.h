// |left - right|, value by value: what a similarity network sees of two embeddings.
#pragma once

#include "kernels/variant.h"

namespace paraph {

struct AbsoluteDifferenceForward {
  static constexpr std::string_view name = "absolute_difference_forward";
  DType dtype;
  int64_t count;
  const void* left;
  const void* right;
  void* y;

  Cost cost() const { return {2.0 * count, bytes_of(3 * count, dtype)}; }
};

struct AbsoluteDifferenceBackward {
  static constexpr std::string_view name = "absolute_difference_backward";
  DType dtype;
  int64_t count;
  const void* left;
  const void* right;
  const void* dy;
  void* dleft;
  void* dright;

  Cost cost() const { return {3.0 * count, bytes_of(5 * count, dtype)}; }
};

}  // namespace paraph
