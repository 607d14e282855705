// The stem on the CPU. Threads share the rows of windows. Lanes are channels, and one vector's
// filters and sums stay in registers along a whole row while its pixels are broadcast from L1.
// Arithmetic bounds both directions.
#include "kernels/stem/stem.h"

#define HWY_TARGET_INCLUDE "kernels/stem/simd.cpp"
#include "kernels/stem/simd_inference.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

using stem::Strip;
using stem::Strips;
using Averaging = Strip<StemPool::average>;
using Maximizing = Strip<StemPool::max>;
using MomentSums = std::array<Floats, 2>;
using GradientSums = std::array<Floats, StemBackward::sums>;
using OffsetOf = PerChannel<float, Shift>::Loaded;
using GradientOf = PerChannel<float, StemGradient<float>>::Loaded;

constexpr hn::Rebind<uint8_t, decltype(i32_tag)> winners_tag;
constexpr int max_side = window_side(StemPool::max);

template <class T>
HWY_INLINE void pool_strip(const StemForward& op, const Averaging& strip, const OffsetOf& offset_of,
                           MomentSums& sums) {
  T* y = as<T>(op.y) + strip.out;
  const int64_t cells = op.shape.out_width();
  for (int64_t cell = 0; cell < cells; ++cell, y += op.shape.channels) {
    Floats total = splat(-0.0F);
    Floats squares = splat(-0.0F);
#pragma GCC unroll 4
    for (int pixel = 0; pixel < stem_cell_pixels; ++pixel) {
      const Floats activation =
          strip.activation(pixel / stem_cell_side, cell * stem_cell_side + pixel % stem_cell_side);
      const Floats offset = offset_of(Pack<float>{activation}).all;
      total = hn::Add(total, activation);
      squares = hn::MulAdd(offset, offset, squares);
    }
    const Floats average = hn::Mul(total, splat(1.0F / stem_cell_pixels));
    sums[0] = hn::MulAdd(offset_of(Pack<float>{average}).all, splat(stem_cell_pixels), sums[0]);
    sums[1] = hn::Add(sums[1], squares);
    store(average, y, strip.count);
  }
}

// The best of some of a window's activations, negated where the minimum wins.
struct Candidate {
  Floats value;
  Floats tap;

  HWY_INLINE static Candidate at(const float* kept) { return {load(kept), load(kept + lanes)}; }

  HWY_INLINE void keep(float* kept) const {
    store(value, kept);
    store(tap, kept + lanes);
  }

  HWY_INLINE Candidate against(Floats later, Floats later_tap) const {
    const auto loses = hn::Gt(later, value);
    return {hn::IfThenElse(loses, later, value), hn::IfThenElse(loses, later_tap, tap)};
  }

  HWY_INLINE Candidate against(const Candidate& below, int rows) const {
    return against(below.value, hn::Add(below.tap, splat(static_cast<float>(rows * max_side))));
  }
};

// A window's last column is the next one's first, and its last row the first of the one below.
template <class T>
HWY_INLINE void pool_strip(const StemForward& op, const Maximizing& strip,
                           const OffsetOf& offset_of, MomentSums& sums) {
  const Floats sign = strip.sign_of(op.gamma);
  const int64_t windows = op.shape.out_width();
  const auto along_row = [&](int row, MomentSums& moments, const auto& use) {
    const auto signed_activation = [&](int64_t x) {
      const Floats activation = strip.activation(row, x);
      const Floats offset = offset_of(Pack<float>{activation}).all;
      moments[0] = hn::Add(moments[0], offset);
      moments[1] = hn::MulAdd(offset, offset, moments[1]);
      return hn::Mul(activation, sign);
    };
    Floats edge = signed_activation(0);
    for (int64_t window = 0; window < windows; ++window) {
      const Candidate best =
          Candidate{edge, splat(0)}.against(signed_activation(2 * window + 1), splat(1));
      edge = signed_activation(2 * window + 2);
      use(best.against(edge, splat(2)), strip.kept + 2 * lanes * window, window);
    }
  };
  if (!strip.continues) {
    MomentSums counted_above = sums;
    along_row(0, counted_above,
              [](const Candidate& top, float* kept, int64_t /*window*/) { top.keep(kept); });
    if (strip.y == 0) sums = counted_above;
  }
  along_row(1, sums, [](const Candidate& middle, float* kept, int64_t /*window*/) {
    Candidate::at(kept).against(middle, 1).keep(kept);
  });
  along_row(2, sums, [&](const Candidate& bottom, float* kept, int64_t window) {
    const Candidate best = Candidate::at(kept).against(bottom, 2);
    bottom.keep(kept);
    const int64_t out = strip.out + window * op.shape.channels;
    store(hn::Abs(best.value), as<T>(op.y) + out, strip.count);
    if (!op.winners) return;
    store_first(hn::DemoteTo(winners_tag, hn::ConvertTo(i32_tag, best.tap)), winners_tag,
                op.winners + out, strip.count);
  });
}

template <class T, StemPool pool>
void forward_with(const StemForward& op, const Context& context) {
  if (op.norm.mean) return stem::infer<T, pool>(op, context);
  const StemShape shape = op.shape;
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const PerChannel<float, Shift> from_pivot(
      tables, [&](int channel) { return Shift{-op.pivot<T>(channel)}; });
  const Strips<T, pool, 2> strips(shape, op.conv, tables.scratch);
  strips.for_each([=](const Strip<pool>& strip, MomentSums& sums) {
    pool_strip<T>(op, strip, from_pivot[strip.channel], sums);
  });
  if (!op.moments.mean) return;
  for (int channel = 0; channel < shape.channels; ++channel) {
    op.moments.store<float>(channel, shape.conv_pixels(), op.pivot<T>(channel),
                            strips.total(0, channel), strips.total(1, channel));
  }
}

template <StemPool pool>
HWY_INLINE void add_pixel(const Strip<pool>& strip, int row, int64_t x, Floats dy,
                          const GradientOf& gradient_of, GradientSums& sums) {
  const Floats gradient = gradient_of(Pack<float>{dy}, Pack<float>{strip.convolve(row, x)}).all;
#pragma GCC unroll 9
  for (int tap = 0; tap < stem_taps; ++tap)
    sums[tap] = hn::MulAdd(gradient, strip.under(row, x, tap), sums[tap]);
  sums[stem_taps] = hn::Add(sums[stem_taps], gradient);
}

template <class T>
HWY_INLINE void add_strip(const StemBackward& op, const Averaging& strip,
                          const GradientOf& gradient_of, GradientSums& sums) {
  const T* dy = as<T>(op.dy) + strip.out;
  const int64_t cells = op.shape.out_width();
  for (int64_t cell = 0; cell < cells; ++cell, dy += op.shape.channels) {
    prefetch_ahead(dy);
    const Floats of_cell = load(dy, strip.count);
#pragma GCC unroll 4
    for (int pixel = 0; pixel < stem_cell_pixels; ++pixel) {
      add_pixel(strip, pixel / stem_cell_side, cell * stem_cell_side + pixel % stem_cell_side,
                of_cell, gradient_of, sums);
    }
  }
}

// A strip leaves its last row to the one below, where there is one.
template <class T>
HWY_INLINE void add_strip(const StemBackward& op, const Maximizing& strip,
                          const GradientOf& gradient_of, GradientSums& sums) {
  const int64_t windows = op.shape.out_width();
  const int64_t pitch = windows * op.shape.channels;
  const int rows = strip.y + 1 < op.shape.out_height() ? stem_cell_side : max_side;
  for (int row = 0; row < rows; ++row) {
    const bool is_shared = row == 0 && strip.y > 0;
    Floats edge = splat(0);
    for (int64_t window = 0; window < windows; ++window) {
      Floats gathered[max_side] = {edge, splat(0), splat(0)};
      const auto gather = [&](int64_t at, int window_row) {
        const Floats dy = load(as<T>(op.dy) + at, strip.count);
        const Integers winners =
            hn::PromoteTo(i32_tag, load_first(winners_tag, op.winners + at, strip.count));
#pragma GCC unroll 3
        for (int column = 0; column < max_side; ++column) {
          const auto won = hn::Eq(winners, hn::Set(i32_tag, window_row * max_side + column));
          gathered[column] = hn::IfThenElse(hn::RebindMask(f32_tag, won),
                                            hn::Add(gathered[column], dy), gathered[column]);
        }
      };
      const int64_t at = strip.out + window * op.shape.channels;
      hwy::Prefetch(as<T>(op.dy) + at + pitch);
      hwy::Prefetch(op.winners + at + pitch);
      gather(at, row);
      if (is_shared) gather(at - pitch, stem_cell_side);
      add_pixel(strip, row, 2 * window, gathered[0], gradient_of, sums);
      add_pixel(strip, row, 2 * window + 1, gathered[1], gradient_of, sums);
      edge = gathered[2];
    }
    add_pixel(strip, row, 2 * windows, edge, gradient_of, sums);
  }
}

template <class T, StemPool pool>
void backward_with(const StemBackward& op, const Context& context) {
  const StemShape shape = op.shape;
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const PerChannel<float, StemGradient<float>> gradients(
      tables, [&](int channel) { return op.of_channel<float>(channel); });
  const Strips<T, pool, StemBackward::sums> strips(shape, op.conv, tables.scratch);
  strips.for_each([=](const Strip<pool>& strip, GradientSums& sums) {
    add_strip<T>(op, strip, gradients[strip.channel], sums);
  });
  for (int channel = 0; channel < shape.channels; ++channel) {
    for (int sum = 0; sum < StemBackward::sums; ++sum)
      op.store<float>(channel, sum, strips.total(sum, channel));
  }
}

template <class T>
void forward(const StemForward& op, const Context& context) {
  if (op.shape.pool == StemPool::max) return forward_with<T, StemPool::max>(op, context);
  forward_with<T, StemPool::average>(op, context);
}

template <class T>
void backward(const StemBackward& op, const Context& context) {
  if (op.shape.pool == StemPool::max) return backward_with<T, StemPool::max>(op, context);
  backward_with<T, StemPool::average>(op, context);
}

// Room for either direction and either pool.
template <class Kernel>
size_t workspace(const Kernel& op, const DeviceInfo& /*device*/) {
  return sizeof(StemGradient<float>) * stem::padded(op.shape.channels) +
         Strips<float, StemPool::max, StemBackward::sums>::bytes(op.shape);
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{
    PARAPH_SIMD_VARIANT(forward, HWY_STATIC_DISPATCH(workspace<StemForward>)),
    PARAPH_SIMD_VARIANT(backward, HWY_STATIC_DISPATCH(workspace<StemBackward>))};

}  // namespace
}  // namespace paraph
#endif
