// The stem on the CPU. Threads share the rows of cells. Lanes are channels, and one vector's
// filters and sums stay in registers along a whole row while its pixels are broadcast from L1.
// Arithmetic bounds both directions.
#include "kernels/stem/stem.h"

#define HWY_TARGET_INCLUDE "kernels/stem/simd.cpp"
#include "kernels/device/simd_columns.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

int padded(int channels) { return round_up(channels, widest_pack); }

// A vector of channels in one row of cells.
struct Strip {
  Floats weights[stem_taps];
  Floats bias;
  const float* pixels;  // the image's rows under it
  int64_t width;
  int channel;
  int count;    // of the channels from this one on
  int64_t out;  // the index of its first pooled value

  HWY_INLINE Floats under(int cell, int pixel, int tap) const {
    const int row = pixel / stem_cell_side + tap / stem_side;
    return splat(
        pixels[row * width + cell * stem_cell_side + pixel % stem_cell_side + tap % stem_side]);
  }

  HWY_INLINE Floats convolve(int cell, int pixel) const {
    Floats sum = bias;
#pragma GCC unroll 9
    for (int tap = 0; tap < stem_taps; ++tap)
      sum = hn::MulAdd(weights[tap], under(cell, pixel, tap), sum);
    return sum;
  }
};

// Walks the strips, and keeps `sums` sums for each channel.
template <class T, int sums>
class Strips {
 public:
  using Sums = std::array<Floats, sums>;

  Strips(const StemShape& shape, const StemConv& conv, Scratch scratch)
      : shape_(shape),
        x_(as<T>(conv.x)),
        bias_(as<float>(conv.bias)),
        weights_(scratch.take<float>(stem_taps * padded(shape.channels))),
        pixels_(scratch.take<float>(cpu_threads() * patch_floats(shape))),
        tables_{scratch, sums * padded(shape.channels), sums * padded(shape.channels)},
        totals_(tables_) {
    for (int index = 0; index < stem_taps * shape.channels; ++index) {
      weights_[index % stem_taps * shape.channels + index / stem_taps] = as<T>(conv.weight)[index];
    }
  }

  static size_t bytes(const StemShape& shape) {
    const size_t sum_bytes = sums * padded(shape.channels) * (sizeof(float) + sizeof(double));
    return sizeof(float) * stem_taps * padded(shape.channels) +
           cpu_threads() * (sizeof(float) * patch_floats(shape) + sum_bytes);
  }

  // Calls `visit(strip, sums)`, which adds to sums that start at zero.
  template <class Visit>
  void for_each(const Visit& visit) const {
    on_all_threads([*this, visit](Share share) {
      const auto partial = totals_.start(share);
      float* pixels = pixels_ + share.index * patch_floats(shape_);
      const Share::Span span = share.of(int64_t{shape_.images} * shape_.out_height());
      for (int64_t row = span.begin; row < span.end; ++row) {
        widen_rows(row, pixels);
        for (int channel = 0; channel < shape_.channels; channel += lanes) {
          Sums own;
          own.fill(splat(0));
          visit(strip_at(row, channel, pixels), own);
#pragma GCC unroll 10
          for (int sum = 0; sum < sums; ++sum) partial.add(column_of(sum, channel), {own[sum]});
        }
        partial.flush();
      }
    });
  }

  double total(int sum, int channel) const { return totals_.total(column_of(sum, channel)); }

 private:
  static int patch_floats(const StemShape& shape) {
    return round_up(stem_patch_side * shape.width, most_lanes);
  }

  int column_of(int sum, int channel) const { return sum * padded(shape_.channels) + channel; }

  HWY_INLINE void widen_rows(int64_t row, float* pixels) const {
    const int64_t image = row / shape_.out_height();
    const T* from =
        x_ + (image * shape_.height + row % shape_.out_height() * stem_cell_side) * shape_.width;
    const int count = stem_patch_side * shape_.width;
    for (int at = 0; at < count; at += lanes) store(load(from + at, count - at), pixels + at);
  }

  HWY_INLINE Strip strip_at(int64_t row, int channel, const float* pixels) const {
    const int count = shape_.channels - channel;
    Strip strip{{},
                load(bias_ + channel, count),
                pixels,
                shape_.width,
                channel,
                count,
                row * shape_.out_width() * shape_.channels + channel};
#pragma GCC unroll 9
    for (int tap = 0; tap < stem_taps; ++tap)
      strip.weights[tap] = load(weights_ + tap * shape_.channels + channel, count);
    return strip;
  }

  StemShape shape_;
  const T* x_;
  const float* bias_;
  float* weights_;  // [tap][channel]
  float* pixels_;
  Tables tables_;
  ChannelSums<float> totals_;
};

template <class T>
void forward(const StemForward& op, const Context& context) {
  const StemShape shape = op.shape;
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const PerChannel<float, Shift> from_pivot(
      tables, [&](int channel) { return Shift{-op.pivot<T>(channel)}; });
  const Strips<T, 2> strips(shape, op.conv, tables.scratch);
  strips.for_each([=](const Strip& strip, auto& sums) {
    const auto offset_of = from_pivot[strip.channel];
    T* y = as<T>(op.y) + strip.out;
    for (int cell = 0; cell < shape.out_width(); ++cell, y += shape.channels) {
      Floats total = splat(-0.0F);
      Floats squares = splat(-0.0F);
#pragma GCC unroll 4
      for (int pixel = 0; pixel < stem_cell_pixels; ++pixel) {
        const Floats activation =
            lanewise([](float sum) { return rectify(sum); }, strip.convolve(cell, pixel));
        const Floats offset = offset_of(Pack<float>{activation}).all;
        total = hn::Add(total, activation);
        squares = hn::MulAdd(offset, offset, squares);
      }
      const Floats average = hn::Mul(total, splat(1.0F / stem_cell_pixels));
      sums[0] = hn::MulAdd(offset_of(Pack<float>{average}).all, splat(stem_cell_pixels), sums[0]);
      sums[1] = hn::Add(sums[1], squares);
      store(average, y, strip.count);
    }
  });
  if (!op.moments.mean) return;
  for (int channel = 0; channel < shape.channels; ++channel) {
    op.moments.store<float>(channel, shape.conv_pixels(), op.pivot<T>(channel),
                            strips.total(0, channel), strips.total(1, channel));
  }
}

template <class T>
void backward(const StemBackward& op, const Context& context) {
  const StemShape shape = op.shape;
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const PerChannel<float, StemGradient<float>> gradients(
      tables, [&](int channel) { return op.of_channel<float>(channel); });
  const Strips<T, StemBackward::sums> strips(shape, op.conv, tables.scratch);
  strips.for_each([=](const Strip& strip, auto& sums) {
    const auto gradient_of = gradients[strip.channel];
    const T* dy = as<T>(op.dy) + strip.out;
    for (int cell = 0; cell < shape.out_width(); ++cell, dy += shape.channels) {
      prefetch_ahead(dy);
      const Pack<float> of_cell{load(dy, strip.count)};
#pragma GCC unroll 4
      for (int pixel = 0; pixel < stem_cell_pixels; ++pixel) {
        const Floats gradient = gradient_of(of_cell, Pack<float>{strip.convolve(cell, pixel)}).all;
#pragma GCC unroll 9
        for (int tap = 0; tap < stem_taps; ++tap)
          sums[tap] = hn::MulAdd(gradient, strip.under(cell, pixel, tap), sums[tap]);
        sums[stem_taps] = hn::Add(sums[stem_taps], gradient);
      }
    }
  });
  for (int channel = 0; channel < shape.channels; ++channel) {
    double totals[StemBackward::sums];
    for (int sum = 0; sum < StemBackward::sums; ++sum) totals[sum] = strips.total(sum, channel);
    op.store<float>(channel, totals);
  }
}

// Room for either direction.
template <class Kernel>
size_t workspace(const Kernel& op, const DeviceInfo& /*device*/) {
  return sizeof(StemGradient<float>) * padded(op.shape.channels) +
         Strips<float, StemBackward::sums>::bytes(op.shape);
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
