// What the Winograd convolutions on the CPU share.
#pragma once

#include "kernels/conv/conv.h"
#include "kernels/matmul/packing.h"
#include "kernels/matmul/pass.h"
#include "kernels/matmul/winograd.h"

namespace paraph::matmul {

class WinogradPass : public Pass {
 protected:
  static bool fits(const ConvShape& shape, const Multiplier& multiplier, SumOver over) {
    const auto are_whole = [&](int channels) {
      return channels % (16 * multiplier.values_per_word()) == 0 &&
             channels <= max_transform_channels;
    };
    const ConvWindow& window = shape.window;
    return window.height == window.width && window.stride_y == 1 && window.stride_x == 1 &&
           are_whole(shape.channels) && are_whole(shape.filters) &&
           multiplier.winograd(over, window.width) != nullptr;
  }

  struct Images {
    const void* values;
    int height;
    int width;
    int channels;
  };

  static Images inputs(const ConvShape& shape, const void* values) {
    return {values, shape.height, shape.width, shape.channels};
  }
  static Images outputs(const ConvShape& shape, const void* values) {
    return {values, shape.out_height(), shape.out_width(), shape.filters};
  }

  // Tiles partition `covered`. In `windowed` they overlap, and start within the padding.
  WinogradPass(const Multiplier& multiplier, SumOver over, DType dtype, const ConvShape& shape,
               const Images& windowed, const Images& covered)
      : Pass(multiplier),
        window_(shape.window.width),
        winograd_(*multiplier.winograd(over, window_)),
        windowed_(tiling_of(dtype, windowed, covered)),
        covered_(tiling_of(dtype, covered, covered)),
        tiles_(shape.images * covered_.tiles_down * covered_.tiles_across),
        has_large_weights_(winograd_.points * multiplier.value_bytes() * windowed.channels *
                               covered.channels >
                           2 << 20) {
    windowed_.pad_y = (covered.height + window_ - 1 - windowed.height) / 2;
    windowed_.pad_x = (covered.width + window_ - 1 - windowed.width) / 2;
  }

  // A transform touches all points at once. An extra line apart, they fall in different cache sets.
  static int64_t point_stride(int64_t words) {
    constexpr int64_t line = cache_line / word_bytes;
    return round_up(words, 2 * line) + line;
  }

  // A block's points should stay in L2. But each block also goes through the points of all weights,
  // and once those are far beyond L2, longer blocks pay more by going through them less often.
  int block_length() const { return has_large_weights_ || winograd_.points == 16 ? 72 : 24; }

  // The rows of pixels that some tiles begin to use, as one run of memory that is cut into parts.
  std::span<const std::byte> rows_of(const Tiling& tiling, int first_tile, int tiles, int parts,
                                     int part) const {
    const auto row_of = [&](int tile) {
      const int tile_row = ceil_div(std::min(tile, tiles_), tiling.tiles_across);
      const int overlap = &tiling == &windowed_ ? window_ - 1 - tiling.pad_y : 0;
      const int down = tile_row % tiling.tiles_down;
      return tile_row / tiling.tiles_down * tiling.height +
             (down == 0 ? 0 : std::clamp(down * winograd_.tile_size + overlap, 0, tiling.height));
    };
    const int64_t row_bytes = tiling.row_stride * size_of(tiling.dtype);
    const int first_row = row_of(first_tile);
    const size_t bytes = (row_of(first_tile + tiles) - first_row) * row_bytes / parts;
    return {as<std::byte>(tiling.values) + first_row * row_bytes + part * bytes, bytes};
  }

  int window_;
  const Winograd& winograd_;
  Tiling windowed_;
  Tiling covered_;
  int tiles_;
  bool has_large_weights_;

 private:
  Tiling tiling_of(DType dtype, const Images& images, const Images& covered) const {
    return {.dtype = dtype,
            .values = images.values,
            .height = images.height,
            .width = images.width,
            .pixel_stride = images.channels,
            .tile_size = winograd_.tile_size,
            .tiles_down = ceil_div(covered.height, winograd_.tile_size),
            .tiles_across = ceil_div(covered.width, winograd_.tile_size)};
  }
};

}  // namespace paraph::matmul
