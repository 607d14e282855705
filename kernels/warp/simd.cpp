// The warp on the CPU. Threads share the images, and lanes are neighbouring pixels of a row.
//
// A gather costs several cycles a lane. But within a cell of the mesh a row of pixels follows a
// straight line through the source, so one vector's bytes lie in a few short rows, which are loaded
// whole and shuffled into place. Only a steep or a long line needs gathers. Arithmetic bounds it.
// An image that is not warped, as in inference, is only scaled.
#include "kernels/warp/warp.h"

#include <cmath>
#include <span>

#define HWY_TARGET_INCLUDE "kernels/warp/simd.cpp"
#include "kernels/device/simd_pack.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<uint8_t> byte_tag;
constexpr int shuffle_bytes = 16;
// The most of the source that one vector's shuffles cover.
constexpr int patch_rows = 12;
constexpr int patch_columns = std::max(2 * lanes, shuffle_bytes);

// One coordinate of some points in the source.
struct Coordinate {
  Integers whole;
  Floats fraction;
};

// The low two bytes of each lane are a pixel of the source and the one to its right.
struct Taps {
  Integers upper;
  Integers lower;
};

// Neighbouring pixels of a row within one cell. Lanes past the last repeat it.
struct Run {
  Floats shares;
  int column;
  int cell;
  // The rest is worked out anew for each row.
  int source_rows;  // zero if the taps do not fit a patch
  Coordinate y;
  Coordinate x;
  Taps taps;
};

// One thread's memory. The source is copied into a frame of zeros, so no tap needs a bounds check.
struct Canvas {
  int pitch;
  size_t framed_bytes;
  int most_runs;
  int row_values;

  explicit Canvas(const WarpBatch& op)
      : pitch(op.width + 2 + patch_columns),
        framed_bytes(static_cast<size_t>(op.height + 2 + patch_rows) * pitch),
        most_runs(op.width / lanes + mesh_nodes),
        row_values(op.width + lanes) {}

  size_t bytes() const {
    return Scratch::bytes_for<uint8_t>(framed_bytes) + Scratch::bytes_for<Run>(most_runs) +
           Scratch::bytes_for<float>(row_values);
  }
};

size_t canvas_bytes(const WarpBatch& op) { return Canvas(op).bytes(); }

// Returns the end of the runs.
Run* divide_row(int width, Run* run) {
  for (int column = 0; column < width; ++run) {
    run->column = column;
    run->cell = mesh_step(column, width).cell;
    float share = 0;
    float shares[lanes];
    for (float& lane : shares) {
      if (column < width && mesh_step(column, width).cell == run->cell) {
        share = mesh_step(column++, width).share;
      }
      lane = share;
    }
    run->shares = load(shares);
  }
  return run;
}

// `top` and `left` count from the first pixel inside the frame.
HWY_INLINE Taps gather_taps(const uint8_t* source, int pitch, Integers top, Integers left) {
  HWY_ALIGN int32_t upper[lanes];
  HWY_ALIGN int32_t lower[lanes];
  hn::Store(hn::Add(hn::Mul(top, hn::Set(i32_tag, pitch)), left), i32_tag, upper);
  for (int lane = 0; lane < lanes; ++lane) {
    const uint8_t* pixel = source + upper[lane];
    std::memcpy(upper + lane, pixel, sizeof(int32_t));
    std::memcpy(lower + lane, pixel + pitch, sizeof(int32_t));
  }
  return {hn::Load(i32_tag, upper), hn::Load(i32_tag, lower)};
}

// Along a straight line the least is at one end.
HWY_INLINE int least_of(const Integers& values) {
  int32_t each[lanes];
  std::memcpy(each, &values, sizeof(each));
  return std::min(each[0], each[lanes - 1]);
}

HWY_INLINE Taps shuffle_taps(const uint8_t* source, int pitch, const Integers& top,
                             const Integers& left, int rows) {
  const int first_row = least_of(top);
  const int first_column = least_of(left);
  const uint8_t* patch = source + first_row * pitch + first_column;
  const Integers column = hn::Sub(left, hn::Set(i32_tag, first_column));
  const auto indices = hn::BitCast(
      byte_tag, hn::Add(hn::Add(column, hn::ShiftLeft<8>(column)), hn::Set(i32_tag, 0x100)));
  const auto in_second_half = hn::TestBit(indices, hn::Set(byte_tag, shuffle_bytes));
  const auto within_half = hn::And(indices, hn::Set(byte_tag, shuffle_bytes - 1));
  const auto pairs_in = [&](const uint8_t* row) {
    const auto from = [&](const uint8_t* half) {
      return hn::TableLookupBytes(hn::LoadDup128(byte_tag, half), within_half);
    };
    if constexpr (patch_columns == shuffle_bytes) return hn::BitCast(i32_tag, from(row));
    return hn::BitCast(i32_tag,
                       hn::IfThenElse(in_second_half, from(row + shuffle_bytes), from(row)));
  };

  Taps taps{pairs_in(patch), pairs_in(patch + pitch)};
  Integers above = taps.lower;
  for (int row = 2; row < rows; ++row) {
    const Integers below = pairs_in(patch + row * pitch);
    const auto starts_above = hn::Eq(top, hn::Set(i32_tag, first_row + row - 1));
    taps = {hn::IfThenElse(starts_above, above, taps.upper),
            hn::IfThenElse(starts_above, below, taps.lower)};
    above = below;
  }
  return taps;
}

HWY_INLINE Floats blend_lanes(Floats from, Floats to, Floats share) {
  return lanewise([](float one, float other, float part) { return blend(one, other, part); }, from,
                  to, share);
}

HWY_INLINE Floats blend_pairs(Integers pairs, Floats share) {
  const auto low_byte = [](Integers bytes) {
    return hn::ConvertTo(f32_tag, hn::And(bytes, hn::Set(i32_tag, 0xff)));
  };
  return blend_lanes(low_byte(pairs), low_byte(hn::ShiftRight<8>(pairs)), share);
}

// Points beyond the frame move onto it.
HWY_INLINE Coordinate coordinate_along(float from, float to, Floats shares, int size) {
  const Floats exact = blend_lanes(splat(from), splat(to), shares);
  const Floats framed = hn::Min(hn::Max(exact, splat(-1)), splat(size));
  const Floats floor = hn::Floor(framed);
  return {hn::ConvertTo(i32_tag, floor), hn::Sub(framed, floor)};
}

void locate_runs(const WarpBatch& op, const Placement& placement, MeshStep row,
                 std::span<Run> runs) {
  // How much of its cell a run can span.
  const float reach = std::min(1.0F, (lanes - 1.0F) * (mesh_nodes - 1) / std::max(op.width - 1, 1));
  // A line touches at most two more pixels than its length, and a tap takes one more.
  const auto pixels_spanned = [&](float from, float to) {
    constexpr float rounding_margin = 0.05F;
    return std::abs(to - from) * reach + (3 + rounding_margin);
  };
  for (auto run = runs.begin(); run != runs.end();) {
    const int cell = run->cell;
    const Point from = row_node(placement, row, cell);
    const Point to = row_node(placement, row, cell + 1);
    const float rows = pixels_spanned(from.y, to.y);
    const bool fits_patch =
        rows < patch_rows + 1 && pixels_spanned(from.x, to.x) < patch_columns + 1;
    for (; run != runs.end() && run->cell == cell; ++run) {
      run->source_rows = fits_patch ? static_cast<int>(rows) : 0;
      run->y = coordinate_along(from.y, to.y, run->shares, op.height);
      run->x = coordinate_along(from.x, to.x, run->shares, op.width);
    }
  }
}

void fetch_taps(const uint8_t* source, int pitch, std::span<Run> runs) {
  for (Run& run : runs) {
    run.taps = run.source_rows > 0
                   ? shuffle_taps(source, pitch, run.y.whole, run.x.whole, run.source_rows)
                   : gather_taps(source, pitch, run.y.whole, run.x.whole);
  }
}

void blend_taps(std::span<const Run> runs, float* row) {
  for (const Run& run : runs) {
    store(blend_lanes(blend_pairs(run.taps.upper, run.x.fraction),
                      blend_pairs(run.taps.lower, run.x.fraction), run.y.fraction),
          row + run.column);
  }
}

template <class T>
void scale_row(const float* row, int width, float gain, T* out) {
  const auto scale_lane = [=](float value) { return value * gain; };
  for (int column = 0; column < width; column += lanes) {
    // The last vector steps back to end with the row.
    const int at = std::max(0, std::min(column, width - lanes));
    store(lanewise(scale_lane, load(row + at)), out + at, width - at);
  }
}

bool is_unwarped(const WarpBatch& op, const Placement& placement) {
  constexpr int cells = mesh_nodes - 1;
  for (int row = 0; row < mesh_nodes; ++row) {
    for (int column = 0; column < mesh_nodes; ++column) {
      const Point node = placement.mesh[row][column];
      if (node.y * cells != row * (op.height - 1) || node.x * cells != column * (op.width - 1))
        return false;
    }
  }
  return true;
}

template <class T>
void scale_image(const uint8_t* pixels, int count, float gain, T* out) {
  constexpr hn::Rebind<uint8_t, decltype(i32_tag)> pixel_tag;
  for (int at = 0; at < count; at += lanes) {
    const Integers bytes = hn::PromoteTo(i32_tag, load_first(pixel_tag, pixels + at, count - at));
    store(hn::Mul(hn::ConvertTo(f32_tag, bytes), splat(gain)), out + at, count - at);
  }
}

template <class T>
void warp(const WarpBatch& op, const Context& context) {
  const auto canvases = Scratch(context.workspace).take_for_shares<std::byte>(Canvas(op).bytes());
  on_all_threads([op, canvases](Share share) {
    const Canvas canvas(op);
    Scratch scratch(canvases[share.index]);
    auto* framed = scratch.take<uint8_t>(canvas.framed_bytes);
    Run* first_run = scratch.take<Run>(canvas.most_runs);
    auto* row_values = scratch.take<float>(canvas.row_values);
    std::fill_n(framed, canvas.framed_bytes, 0);
    uint8_t* source = framed + canvas.pitch + 1;
    const std::span<Run> runs(first_run, divide_row(op.width, first_run));

    const Share::Span span = share.of(op.images);
    for (int64_t image = span.begin; image < span.end; ++image) {
      const Placement placement = op.placements[image];
      const uint8_t* pixels = op.corpus + int64_t{placement.image} * op.height * op.width;
      T* y = as<T>(op.y) + image * op.height * op.width;
      if (is_unwarped(op, placement)) {
        scale_image(pixels, op.height * op.width, placement.gain, y);
        continue;
      }
      for (int row = 0; row < op.height; ++row) {
        std::copy_n(pixels + row * op.width, op.width, source + row * canvas.pitch);
      }
      for (int row = 0; row < op.height; ++row) {
        // In one loop the steps would form a chain too long for the core to overlap runs.
        locate_runs(op, placement, mesh_step(row, op.height), runs);
        fetch_taps(source, canvas.pitch, runs);
        blend_taps(runs, row_values);
        scale_row(row_values, op.width, placement.gain, y + row * op.width);
      }
    }
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

size_t workspace_bytes(const WarpBatch& op, const DeviceInfo& /*device*/) {
  return Scratch::bytes_for_shares<std::byte>(PARAPH_SIMD(canvas_bytes)(op));
}

const Registration registration{PARAPH_SIMD_VARIANT(warp, workspace_bytes)};

}  // namespace
}  // namespace paraph
#endif
