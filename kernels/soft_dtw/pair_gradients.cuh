// A sequence stands in many pairs. Each pair writes its two gradients to a place of its own, and
// each value of dx then adds up its parts in the pairs' order, so no atomics are needed.
#pragma once

#include "kernels/device/for_each.cuh"
#include "kernels/soft_dtw/soft_dtw.h"

namespace paraph {

// They are [pairs][first, second][steps][channels].
inline size_t pair_gradient_count(SoftDtwShape shape) {
  return size_t{2} * shape.pairs * shape.sequence_count();
}

template <class T>
void sum_pair_gradients(const SoftDtwBackward& op, const Wide<T>* parts, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    const int size = op.shape.sequence_count();
    const int64_t sample = index / size;
    const int64_t place = index % size;
    Wide<T> sum = 0;
    for (int64_t pair = 0; pair < op.shape.pairs; ++pair) {
      if (op.inputs.first_rows[pair] == sample) sum += parts[2 * pair * size + place];
      if (op.inputs.second_rows[pair] == sample) sum += parts[(2 * pair + 1) * size + place];
    }
    as<T>(op.dx)[index] = T(sum);
  });
}

}  // namespace paraph
