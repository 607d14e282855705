// How the stem walks an image on the CPU. Include this in place of simd.h.
#include "kernels/device/simd_columns.h"
#include "kernels/stem/stem.h"

#if defined(PARAPH_SIMD_STRIPS_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_STRIPS_TOGGLE
#undef PARAPH_SIMD_STRIPS_TOGGLE
#else
#define PARAPH_SIMD_STRIPS_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE::stem {

inline int padded(int channels) { return round_up(channels, widest_pack); }

HWY_INLINE Floats rectified(Floats sums) {
  return lanewise([](float sum) { return rectify(sum); }, sums);
}

// A vector of channels in one row of windows. Its rows of activations count from their top.
template <StemPool pool>
struct Strip {
  Floats weights[stem_taps];
  Floats bias;
  const float* pixels;  // the image's rows under it
  int64_t width;
  int channel;
  int count;    // of the channels from this one on
  int64_t out;  // the index of its first pooled value
  int y;
  bool continues;  // whether this thread took the strip above
  float* kept;     // room for two vectors a window, which the strip above had too

  // Minus one where the minimum wins a window.
  HWY_INLINE Floats sign_of(const void* gamma) const {
    return lanewise([](float value) { return value < 0 ? -1.0F : 1.0F; },
                    load(as<float>(gamma) + channel, count));
  }

  HWY_INLINE Floats under(int row, int64_t x, int tap) const {
    constexpr int stride = conv_stride(pool);
    return splat(pixels[(row * stride + tap / stem_side) * width + x * stride + tap % stem_side]);
  }

  HWY_INLINE Floats convolve(int row, int64_t x) const {
    Floats sum = bias;
#pragma GCC unroll 9
    for (int tap = 0; tap < stem_taps; ++tap)
      sum = hn::MulAdd(weights[tap], under(row, x, tap), sum);
    return sum;
  }

  HWY_INLINE Floats activation(int row, int64_t x) const { return rectified(convolve(row, x)); }
};

// Walks the strips, and keeps `sums` sums for each channel.
template <class T, StemPool pool, int sums>
class Strips {
 public:
  using Sums = std::array<Floats, sums>;

  Strips(const StemShape& shape, const StemConv& conv, Scratch scratch)
      : shape_(shape),
        x_(as<T>(conv.x)),
        bias_(as<float>(conv.bias)),
        weights_(scratch.take<float>(stem_taps * padded(shape.channels))),
        rows_(scratch.take_for_shares<float>(patch_floats(shape) + kept_floats(shape))),
        tables_{scratch, sums * padded(shape.channels), sums * padded(shape.channels)},
        totals_(tables_) {
    for (int index = 0; index < stem_taps * shape.channels; ++index) {
      weights_[index % stem_taps * shape.channels + index / stem_taps] = as<T>(conv.weight)[index];
    }
  }

  static size_t bytes(const StemShape& shape) {
    return sizeof(float) * stem_taps * padded(shape.channels) +
           Scratch::bytes_for_shares<float>(patch_floats(shape) + kept_floats(shape)) +
           Scratch::bytes_for_shares<std::byte>(channel_sum_bytes(sums * padded(shape.channels)));
  }

  // Calls `visit(strip, sums)`, which adds to sums that start at zero.
  template <class Visit>
  void for_each(const Visit& visit) const {
    on_all_threads([*this, visit](Share share) {
      const auto partial = totals_.start(share);
      float* pixels = rows_[share.index];
      float* kept = pixels + patch_floats(shape_);
      const Share::Span span = share.of(int64_t{shape_.images} * shape_.out_height());
      for (int64_t row = span.begin; row < span.end; ++row) {
        widen_rows(row, pixels);
        for (int channel = 0; channel < shape_.channels; channel += lanes) {
          Sums own;
          own.fill(splat(0));
          visit(strip_at(row, channel, pixels, row > span.begin, kept), own);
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
    return round_up(patch_side(pool) * shape.width, most_lanes);
  }

  static int kept_floats(const StemShape& shape) {
    return 2 * shape.out_width() * padded(shape.channels);
  }

  int column_of(int sum, int channel) const { return sum * padded(shape_.channels) + channel; }

  HWY_INLINE void widen_rows(int64_t row, float* pixels) const {
    const int64_t image = row / shape_.out_height();
    const T* from = x_ + (image * shape_.height +
                          row % shape_.out_height() * stem_cell_side * conv_stride(pool)) *
                             shape_.width;
    const int count = patch_side(pool) * shape_.width;
    for (int at = 0; at < count; at += lanes) store(load(from + at, count - at), pixels + at);
  }

  HWY_INLINE Strip<pool> strip_at(int64_t row, int channel, const float* pixels, bool follows,
                                  float* kept) const {
    const auto y = static_cast<int>(row % shape_.out_height());
    const int count = shape_.channels - channel;
    Strip<pool> strip{{},
                      load(bias_ + channel, count),
                      pixels,
                      shape_.width,
                      channel,
                      count,
                      row * shape_.out_width() * shape_.channels + channel,
                      y,
                      follows && y > 0,
                      kept + 2 * shape_.out_width() * channel};
#pragma GCC unroll 9
    for (int tap = 0; tap < stem_taps; ++tap)
      strip.weights[tap] = load(weights_ + tap * shape_.channels + channel, count);
    return strip;
  }

  StemShape shape_;
  const T* x_;
  const float* bias_;
  float* weights_;        // [tap][channel]
  PerShare<float> rows_;  // a strip's pixels, and then what it keeps
  Tables tables_;
  ChannelSums<float> totals_;
};

}  // namespace paraph::HWY_NAMESPACE::stem
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_STRIPS_TOGGLE
