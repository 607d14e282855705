#pragma once

#include "kernels/channel_gate/channel_gate.h"

namespace paraph {

// The sum of x, or of x * other, over the pixels that go with one place in [images][channels].
template <class T>
PARAPH_HD Wide<T> plain_pixel_sum(ImageColumns shape, const void* x, const void* other,
                                  int64_t gate) {
  const int64_t first = gate / shape.channels * shape.image_count() + gate % shape.channels;
  double total = 0;
  for (int64_t index = first; index < first + shape.image_count(); index += shape.channels) {
    const Wide<T> value = as<T>(x)[index];
    total += other ? value * as<T>(other)[index] : value;
  }
  return Wide<T>(total);
}

}  // namespace paraph
