// How the `wgmma` rung reads windows. Consecutive rows of a WindowMatrix overlap, and together
// touch one run of consecutive pixels: their patch. TMA copies that run to shared memory once, as
// it lies, and every tap picks its pixels out of it with ldmatrix, which takes an address a row.
// So a pixel crosses from L2 about once and not once a tap, tiles run on across the ends of rows
// and images, and no arithmetic is spent on the margins of a small, odd map.
#pragma once

#include <algorithm>

#include "kernels/conv/matrices.cuh"
#include "kernels/device/ptx_sm90.cuh"

namespace paraph {

// Rows of 32 or 64 bf16, as TMA, ldmatrix and wgmma all address them.
template <int values>
struct SharedRows {
  static_assert(values == 32 || values == 64);
  static constexpr int pitch = values * sizeof(bf16);
  static constexpr Swizzle swizzle = values == 64 ? Swizzle::bytes128 : Swizzle::bytes64;
};

// Shared memory begins with one line of zeros, which is what a tap in the padding reads.
constexpr int zero_bytes = 128;

// Those rows of a window that a block reads.
struct TapRows {
  int first;
  int last;
};

PARAPH_HD inline int clamped(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

// No window from `row` on reads an earlier pixel. One that hangs over the top is followed by
// others that read the first line from its start.
PARAPH_HD inline int patch_start(const WindowMatrix& windows, int row, int first_tap_row) {
  Position at = windows.corner(row);
  at.y += first_tap_row;
  at.x = at.y < 0 || at.y >= windows.down.extent ? 0 : clamped(at.x, 0, windows.across.extent);
  at.y = clamped(at.y, 0, windows.down.extent);
  return windows.pixel_of(at);
}

// The mirror image: every window up to `row` reads only earlier pixels.
inline int patch_end(const WindowMatrix& windows, int row, int last_tap_row) {
  Position at = windows.corner(row);
  at.y += last_tap_row;
  const int width = windows.across.extent;
  at.x = at.y < 0 || at.y >= windows.down.extent
             ? width
             : clamped(at.x + windows.across.taps.value(), 0, width);
  at.y = clamped(at.y, -1, windows.down.extent - 1);
  return windows.pixel_of(at);
}

// The most pixels that any tile of `tile_rows` windows spans. Tiles repeat with the images.
inline int longest_patch(const WindowMatrix& windows, int tile_rows, TapRows tap_rows) {
  const int period = windows.rows() / windows.images;
  const int tiles = std::min(ceil_div(windows.rows(), tile_rows), period);
  int longest = 1;
  for (int first = 0; first < tiles * tile_rows; first += tile_rows) {
    const int last = std::min(first + tile_rows, windows.rows()) - 1;
    longest = std::max(longest, patch_end(windows, last, tap_rows.last) -
                                    patch_start(windows, first, tap_rows.first));
  }
  return longest;
}

// A patch of `chunk` channels, cut into equal boxes because TMA moves at most 256 rows at once.
template <int chunk>
struct Patch {
  using Rows = SharedRows<chunk>;
  int boxes;
  int box_pixels;

  explicit Patch(int pixels)
      : boxes(ceil_div(pixels, 256)), box_pixels(round_up(ceil_div(pixels, boxes), 16)) {}

  PARAPH_HD int bytes() const { return boxes * box_pixels * Rows::pitch; }

  TensorMap map(const void* image, const WindowMatrix& windows) const {
    const int channels = windows.channels.value();
    const int pixels = windows.images * windows.down.extent * windows.across.extent;
    return tiled_tensor_map(image, DType::bf16,
                            {{channels, 1, chunk}, {pixels, channels, box_pixels}}, Rows::swizzle);
  }

  __device__ void load(char* to, const TensorMap& from, uint64_t* barrier, int channel,
                       int start) const {
#pragma unroll 1
    for (int done = 0; done < boxes * box_pixels; done += box_pixels) {
      tma_load(to + done * Rows::pitch, from, barrier, channel, start + done);
    }
  }
};

constexpr int longest_window = 8;  // along either axis

// A tap as a Window takes it.
struct alignas(8) Tap {
  uint32_t needs;  // the two bits that say whether it is inside the image
  int offset;      // bytes from a window's corner

  template <int chunk>
  PARAPH_HD static Tap at(const WindowMatrix& windows, int index) {
    const auto [y, x] = windows.across.taps.divide(index);
    return {1U << y | 1U << (longest_window + x),
            (y * windows.across.extent + x) * SharedRows<chunk>::pitch};
  }
};

// One window in one register: its corner's pixel in the patch above bit 16, and below that a bit
// for each of its columns, and each of its rows, that is inside the image.
class Window {
 public:
  static bool can_describe(const WindowMatrix& windows) {
    const int height = windows.down.taps.value();
    const int width = windows.across.taps.value();
    return std::max(height, width) <= longest_window &&
           int64_t{height - 1} * windows.across.extent + width < 32768;
  }

  Window() = default;

  __device__ Window(const WindowMatrix& windows, int row, int start) {
    const Position corner = windows.corner(row);
    const uint32_t inside = taps_inside(corner.y, windows.down.extent) |
                            taps_inside(corner.x, windows.across.extent) << longest_window;
    // A row beyond the last is all padding, but keeps its corner, which gives it banks of its own.
    bits_ = uint32_t(windows.pixel_of(corner) - start) << 16 | (row < windows.rows() ? inside : 0);
  }

  // Where in shared memory `tap` reads, given where its channels lie in the patch's first pixel.
  // Padding is sent to the same banks of the line of zeros, so it leaves a run of pixels whole.
  template <int chunk>
  __device__ uint32_t locate(const Tap& tap, int first_pixel) const {
    using Rows = SharedRows<chunk>;
    const int corner = static_cast<int32_t>(bits_) >> 16;
    const uint32_t offset =
        swizzled(Rows::swizzle, corner * Rows::pitch + (first_pixel + tap.offset));
    return (~bits_ & tap.needs) == 0 ? offset : offset % zero_bytes;
  }

 private:
  __device__ static uint32_t taps_inside(int first, int extent) {
    return (1U << clamped(extent - first, 0, longest_window)) -
           (1U << clamped(-first, 0, longest_window));
  }

  uint32_t bits_;
};

}  // namespace paraph
