// The CPU pools by cells: the stride_y by stride_x pixels at a window's top left corner. Cells tile
// the whole input, so those past the last windows have none of their own, and may be cut short.
#pragma once

#include "kernels/device/simd_threads.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {

// An inner cell is whole and lies under every window that could reach it, so needs no bounds check.
template <bool inner>
struct Cell {
  static constexpr bool is_inner = inner;
  int y;  // counted in cells, as windows are
  int x;
  int64_t in;     // the index of its first value in x
  int64_t out;    // and that of its window in y
  int64_t ahead;  // where to prefetch x for the next row of cells, reading straight on

  // Asks for as much of x as this cell holds in `size` channels.
  template <class T, class Window>
  void prefetch(const T* values, Window window, int64_t channel, int size) const {
    const int pixels = window.stride_y * window.stride_x;
    const int values_per_line = 64 / sizeof(T);
    for (int at = 0; at < pixels * size; at += values_per_line)
      __builtin_prefetch(values + ahead + channel * pixels + at);
  }

  template <class Window>
  bool has_pixel(const PoolShape& shape, Window window, int row, int column) const {
    return inner ||
           (y * window.stride_y + row < shape.height && x * window.stride_x + column < shape.width);
  }
};

// Calls `visit(cell)` for this share of the rows of cells, and `flush()` after the last and
// whenever `period` cells have passed.
template <class Window, class Visit, class Flush>
[[gnu::always_inline]] inline void for_each_cell(const PoolShape& shape, Window window, Share share,
                                                 int period, const Visit& visit,
                                                 const Flush& flush) {
  const int cells_down = ceil_div(shape.height, window.stride_y);
  const int cells_across = ceil_div(shape.width, window.stride_x);
  const int out_height = shape.out_height();
  const int out_width = shape.out_width();
  const int64_t channels = shape.channels;
  const int64_t in_step = window.stride_x * channels;
  const int64_t cell_values = window.stride_y * in_step;
  const Share::Span span = share.of(int64_t{shape.images} * cells_down);
  int until_flush = period;
  for (int64_t row = span.begin; row < span.end; ++row) {
    const int64_t image = row / cells_down;
    const auto y = static_cast<int>(row % cells_down);
    const int64_t in = (image * shape.height + y * window.stride_y) * shape.width * channels;
    const int64_t out = (image * out_height + y) * out_width * channels;
    const int64_t ahead = in + window.height * shape.width * channels;
    for (int x = 0; x < cells_across;) {
      const bool inner =
          !std::is_same_v<Window, PoolWindow> && y > 0 && y < out_height && x > 0 && x < out_width;
      const int end = inner ? std::min(out_width, x + until_flush) : x + 1;
      until_flush -= end - x;
      if (inner) {
        for (; x < end; ++x)
          visit(Cell<true>{y, x, in + x * in_step, out + x * channels, ahead + x * cell_values});
      } else {
        visit(Cell<false>{y, x, in + x * in_step, out + x * channels, ahead + x * cell_values});
        ++x;
      }
      if (until_flush > 0) continue;
      flush();
      until_flush = period;
    }
  }
  flush();
}

// Calls `run(window, whole_packs)`, with a window whose loops unroll if it is a usual one.
template <class Run>
void with_window(const PoolShape& shape, int pack_size, const Run& run) {
  if (shape.channels % pack_size == 0) {
    if (OverlappingWindow::matches(shape.window)) return run(OverlappingWindow(), std::true_type());
    if (HalvingWindow::matches(shape.window)) return run(HalvingWindow(), std::true_type());
  }
  run(shape.window, std::false_type());
}

}  // namespace paraph
