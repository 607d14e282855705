// What the convolutions of a one-channel image share.
//
// Such a layer does a few multiplications for each value of a large output, so writing y or reading
// dy bounds it. A block takes a band of output rows of one image and up to 32 filters. It copies
// the input under the band to shared memory with the padding written out, after which a tap is one
// load at the pixel's offset plus the tap's, with no bounds to check.
#pragma once

#include <algorithm>

#include "kernels/conv/conv.h"
#include "kernels/device/column_sums.cuh"
#include "kernels/device/divisor.h"

namespace paraph::one_channel {

constexpr int block_filters = 32;
// What a block computes in a whole number of rounds.
constexpr int band_pixels = 768;

struct Band {
  int image;
  int first_row;
  int rows;
  int first_pixel;  // counted through the whole batch
  int pixels;
};

class Bands {
 public:
  // `staged_bytes` is the size of one value in shared memory.
  Bands(const ConvShape& shape, int staged_bytes)
      : shape_(shape),
        out_height_(shape.out_height()),
        out_width_(shape.out_width()),
        pitch_((shape.out_width() - 1) * shape.window.stride_x + shape.window.width),
        row_bytes_(pitch_ * staged_bytes),
        rows_(fitting_rows()),
        per_image_(ceil_div(out_height_, rows_)) {}

  PARAPH_HD int pitch() const { return pitch_; }
  PARAPH_HD int count() const { return shape_.images * per_image_.value(); }
  PARAPH_HD int shared_bytes() const { return round_up(input_rows(rows_) * row_bytes_, 16); }

  __device__ Band operator[](int index) const {
    const auto place = per_image_.divide(index);
    const int first_row = place.remainder * rows_;
    const int rows = min(rows_, out_height_ - first_row);
    const int width = out_width_.value();
    return {place.quotient, first_row, rows, (place.quotient * out_height_ + first_row) * width,
            rows * width};
  }

  // Past the end, these two repeat the last: the load is valid, and the caller drops its result.
  __device__ int pixel_offset(const Band& band, int pixel) const {
    const int within = min(pixel, band.pixels - 1);
    const int row_gap =
        shape_.window.stride_y * pitch_ - out_width_.value() * shape_.window.stride_x;
    return within * shape_.window.stride_x + out_width_.divide(within).quotient * row_gap;
  }
  __device__ int tap_offset(int tap) const {
    const int within = min(tap, shape_.taps() - 1);
    return within / shape_.window.width * pitch_ + within % shape_.window.width;
  }

  // One thread a column, with many rows in flight. Loads are clamped to the image, not skipped,
  // which keeps their addresses cheap.
  template <class T, class Staged>
  __device__ void stage(const Band& band, const T* x, Staged* staged) const {
    constexpr int depth = 16;
    const int top = band.first_row * shape_.window.stride_y - shape_.window.pad_y;
    const int last_row = input_rows(band.rows) - 1;
    const int last_y = max(0, min(top + last_row, shape_.height - 1));
    for (int column = thread_in_block(); column < pitch_; column += column_threads) {
      const int in_x = column - shape_.window.pad_x;
      const bool is_padding = in_x < 0 || in_x >= shape_.width;
      const unsigned height = is_padding ? 0 : shape_.height;
      const int origin = band.image * shape_.height * shape_.width + (is_padding ? 0 : in_x);
      for (int first = 0; first <= last_row; first += depth) {
        T values[depth];
#pragma unroll
        for (int ahead = 0; ahead < depth; ++ahead) {
          values[ahead] = x[origin + min(max(top + first + ahead, 0), last_y) * shape_.width];
        }
#pragma unroll
        for (int ahead = 0; ahead < depth; ++ahead) {
          const int row = min(first + ahead, last_row);
          // A row above the image wraps round to a large number.
          const bool is_inside = static_cast<unsigned>(top + row) < height;
          staged[row * pitch_ + column] = is_inside ? values[ahead] : T{};
        }
      }
    }
  }

 private:
  PARAPH_HD int input_rows(int rows) const {
    return (rows - 1) * shape_.window.stride_y + shape_.window.height;
  }

  int fitting_rows() const {
    constexpr int budget_bytes = 32 << 10;
    const ConvWindow& window = shape_.window;
    const int by_bytes = (budget_bytes / row_bytes_ - window.height) / window.stride_y + 1;
    return std::clamp(std::min(by_bytes, band_pixels / out_width_.value()), 1, out_height_);
  }

  ConvShape shape_;
  int out_height_;
  Divisor out_width_;
  int pitch_;
  int row_bytes_;
  int rows_;
  Divisor per_image_;
};

struct WeightPlace {
  int filter;
  int tap;
};

// The `Finish` of a weight gradient. `Layout::place` says which weight a column of sums belongs to.
template <class Layout>
struct StoreWeightGradient {
  static constexpr int count = 1;
  Layout layout;
  ConvBackwardWeights conv;

  PARAPH_HD static bool wanted() { return true; }

  __device__ void operator()(int column, const double (&total)[count]) const {
    const WeightPlace at = layout.place(column);
    const int taps = conv.shape.taps();
    if (at.filter >= conv.shape.filters || at.tap >= taps) return;
    as<float>(conv.dweight)[at.filter * taps + at.tap] = static_cast<float>(total[0]);
  }
};

// A launch of either pass. The forward one sums no columns.
struct Plan {
  Bands bands;
  ColumnGrid grid;
  size_t shared_bytes;

  LaunchShape launch_shape() const { return {grid.grid, grid.block, shared_bytes}; }
};

// A weight gradient has few blocks, and each sums many bands before it adds its share to the rest.
inline Plan weights_plan(const Bands& bands, const ColumnGrid& grid) {
  return {bands, grid, std::max<size_t>(bands.shared_bytes(), grid.launch_shape().shared_bytes)};
}

template <class Kernel, class Layout>
void launch_weights(const Context& context, Kernel kernel, const ConvBackwardWeights& conv,
                    const Plan& plan, const Layout& layout) {
  const ColumnSums<StoreWeightGradient<Layout>> sums{{layout, conv}, as<float>(context.workspace)};
  launch(context, kernel, plan.launch_shape(), conv, plan.bands, sums);
  finish_column_sums(context, plan.grid, sums);
}

// Ahead of the general kernels of its rung, which would pad the one channel to a whole tile.
template <class Kernel, class Run>
Variant<Kernel> variant(std::string_view name, Rung rung,
                        Plan (*plan_of)(const Kernel&, const DeviceInfo&), Run run) {
  return {.name = name,
          .rung = rung,
          .preference = 100,
          .supports =
              [=](const Kernel& conv, const DeviceInfo& device) {
                return conv.shape.channels == 1 && conv.shape.filters % pack_size<bf16> == 0 &&
                       (rung != Rung::mma || conv.dtype == DType::bf16) &&
                       plan_of(conv, device).shared_bytes <= device.shared_bytes_per_block;
              },
          .workspace_bytes =
              [=](const Kernel& conv, const DeviceInfo& device) {
                return column_sums_bytes(plan_of(conv, device).grid, 1);
              },
          .run = run};
}

}  // namespace paraph::one_channel
