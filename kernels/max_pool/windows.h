// Which values of x lie under which windows of a pool.
#pragma once

#include "kernels/device/pixel.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {

// The index in x of one tap of the window that makes y[out_index].
PARAPH_HD inline int64_t tap_index(const PoolShape& shape, int64_t out_index, int tap) {
  const PoolWindow& window = shape.window;
  const Position out =
      position_of(out_index, shape.out_height(), shape.out_width(), shape.channels);
  const Position in{out.image, out.y * window.stride_y + tap / window.width,
                    out.x * window.stride_x + tap % window.width, out.channel};
  return index_of(in, shape.height, shape.width, shape.channels);
}

// Calls `visit(out_index, tap)` for each window that x[in_index] is a tap of.
template <class Visit>
PARAPH_HD void for_each_window_over(const PoolShape& shape, int64_t in_index, Visit visit) {
  const PoolWindow& window = shape.window;
  const Position in = position_of(in_index, shape.height, shape.width, shape.channels);
  for (int row = in.y % window.stride_y; row < window.height && row <= in.y;
       row += window.stride_y) {
    for (int column = in.x % window.stride_x; column < window.width && column <= in.x;
         column += window.stride_x) {
      const Position out{in.image, (in.y - row) / window.stride_y,
                         (in.x - column) / window.stride_x, in.channel};
      if (out.y >= shape.out_height() || out.x >= shape.out_width()) continue;
      visit(index_of(out, shape.out_height(), shape.out_width(), shape.channels),
            row * window.width + column);
    }
  }
}

}  // namespace paraph
