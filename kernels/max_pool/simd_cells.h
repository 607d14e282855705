// The CPU pools by cells: the stride_y by stride_x pixels at a window's top left corner. Cells tile
// the whole input, so those past the last windows have none of their own, and may be cut short.
#pragma once

#include "kernels/device/simd_threads.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {

// Stands in for the commonest PoolWindow, so that the loops over it unroll.
struct OverlappingWindow {
  static constexpr int height = 3;
  static constexpr int width = 3;
  static constexpr int stride_y = 2;
  static constexpr int stride_x = 2;

  static bool matches(const PoolWindow& window) {
    return window.height == height && window.width == width && window.stride_y == stride_y &&
           window.stride_x == stride_x;
  }
};

struct Cell {
  int y;  // counted in cells, as windows are
  int x;
  int rows;  // of pixels
  int columns;
  int64_t in;   // the index of its first value in x
  int64_t out;  // and that of its window in y
};

// Calls `visit(cell)` for this share of the rows of cells, and `flush()` at least every `period`
// cells and after the last.
template <class Window, class Visit, class Flush>
[[gnu::always_inline]] inline void for_each_cell(const PoolShape& shape, Window window, Share share,
                                                 int period, const Visit& visit,
                                                 const Flush& flush) {
  const int cells_down = ceil_div(shape.height, window.stride_y);
  const int cells_across = ceil_div(shape.width, window.stride_x);
  const Share::Span span = share.of(int64_t{shape.images} * cells_down);
  int unflushed = 0;
  for (int64_t row = span.begin; row < span.end; ++row) {
    const int64_t image = row / cells_down;
    Cell cell{.y = static_cast<int>(row % cells_down)};
    const int top = cell.y * window.stride_y;
    cell.rows = std::min(window.stride_y, shape.height - top);
    cell.in = (image * shape.height + top) * shape.width * shape.channels;
    cell.out = (image * shape.out_height() + cell.y) * shape.out_width() * shape.channels;
    for (; cell.x < cells_across; ++cell.x) {
      cell.columns = std::min(window.stride_x, shape.width - cell.x * window.stride_x);
      visit(cell);
      cell.in += window.stride_x * shape.channels;
      cell.out += shape.channels;
      if (++unflushed % period == 0) flush();
    }
  }
  flush();
}

}  // namespace paraph
