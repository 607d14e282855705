// LRN on the CPU. Threads share the rows of the image, and lanes are channels. A row's squares go
// to a line in the cache with zeros between its pixels, so the sum around a channel is five shifted
// loads. Forward, each row is normalised once, into a ring as tall as the pool's window. The square
// roots bound both directions.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/lrn/lrn.h"
#include "kernels/max_pool/windows.h"

#define HWY_TARGET_INCLUDE "kernels/lrn/simd.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/dropout/simd_mask.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

constexpr hn::Rebind<uint8_t, hn::ScalableTag<int32_t>> bytes_tag;

// One thread's lines of floats, each with room for a row of x. The first holds squares.
class Lines {
 public:
  Lines(const PoolShape& shape, float* all, Share share)
      : shape_(shape), first_(all + share.index * floats_for(shape) + most_lanes) {
    std::fill_n(first_ - most_lanes, floats_for(shape), 0);
  }

  static int64_t floats_for(const PoolShape& shape) {
    return most_lanes +
           int64_t{1 + std::max(shape.window.height, 2)} * shape.width * pitch_of(shape);
  }

  int pitch() const { return pitch_of(shape_); }
  float* squares() const { return first_; }
  float* spare(int64_t line) const { return first_ + (1 + line) * shape_.width * pitch(); }

  // Calls `visit(index in x, place in a line, channel, channels left)` for each vector of a row.
  template <class Visit>
  HWY_INLINE void for_each_vector(int64_t row, const Visit& visit) const {
    for (int pixel = 0; pixel < shape_.width; ++pixel) {
      const int64_t index = (row * shape_.width + pixel) * shape_.channels;
      for (int channel = 0; channel < shape_.channels; channel += lanes) {
        visit(index + channel, pixel * pitch() + channel, channel, shape_.channels - channel);
      }
    }
  }

  template <class T>
  HWY_INLINE void square_row(const T* x, int64_t row) const {
    for_each_vector(row, [&](int64_t index, int place, int /*channel*/, int count) {
      prefetch_ahead(x + index);
      const Floats values = load(x + index, count);
      store(hn::Mul(values, values), squares() + place);
    });
  }

 private:
  static int pitch_of(const PoolShape& shape) {
    return round_up(shape.channels, most_lanes) + most_lanes;
  }

  PoolShape shape_;
  float* first_;
};

HWY_INLINE Floats sum_around(const float* centre) {
  Floats sum = load(centre);
  for (int step = 1; step <= LrnSettings::usual_reach; ++step) {
    sum = hn::Add(sum, hn::Add(load(centre - step), load(centre + step)));
  }
  return sum;
}

// Powers of a vector of bases, from base^-0.25.
class Bases {
 public:
  HWY_INLINE Bases(const float* squares, LrnFormula<float> formula)
      : root_(hn::Div(splat(1),
                      hn::Sqrt(hn::Sqrt(lanewise([=](float sum) { return formula.base(sum); },
                                                 sum_around(squares)))))) {}

  HWY_INLINE Floats scale() const { return hn::Mul(hn::Mul(root_, root_), root_); }
  HWY_INLINE Floats inverse() const { return hn::Mul(scale(), root_); }

 private:
  Floats root_;
};

// The rows from `top` on are in the ring.
template <class T>
HWY_INLINE void pool_row(const LrnForward& op, const Lines& lines, int64_t top, int64_t out,
                         KeptValues& kept) {
  const PoolShape& shape = op.shape;
  const PoolWindow& window = shape.window;
  const auto top_line = static_cast<int>(top % window.height);
  for (int x = 0; x < shape.out_width(); ++x, out += shape.channels) {
    for (int channel = 0; channel < shape.channels; channel += lanes) {
      const int corner = x * window.stride_x * lines.pitch() + channel;
      Floats best = load(lines.spare(top_line) + corner);
      Integers winner = hn::Zero(i32_tag);
      for (int row = 0, line = top_line; row < window.height; ++row) {
        for (int column = 0; column < window.width; ++column) {
          const Floats value = load(lines.spare(line) + corner + column * lines.pitch());
          const auto wins = hn::Gt(value, best);
          best = hn::IfThenElse(wins, value, best);
          winner = hn::IfThenElse(hn::RebindMask(i32_tag, wins),
                                  hn::Set(i32_tag, row * window.width + column), winner);
        }
        line = line + 1 == window.height ? 0 : line + 1;
      }
      best = kept.apply(out + channel, Pack<float>{best}).all;
      winner = kept.mark(i32_tag, out + channel, winner);
      const int count = shape.channels - channel;
      store(best, as<T>(op.y) + out + channel, count);
      if (op.winners)
        store_first(hn::DemoteTo(bytes_tag, winner), bytes_tag, op.winners + out + channel, count);
    }
  }
}

template <class T>
void forward(const LrnForward& op, const Context& context) {
  const PoolShape shape = op.shape;
  const T* x = as<T>(op.x);
  const auto formula = op.settings.formula<float>();
  auto* all_lines = as<float>(context.workspace);
  on_all_threads([=](Share share) {
    const Lines lines(shape, all_lines, share);
    KeptValues kept(op.dropout);
    const int out_height = shape.out_height();
    const Share::Span span = share.of(int64_t{shape.images} * out_height);
    int64_t row = 0;
    for (int64_t out_row = span.begin; out_row < span.end; ++out_row) {
      const int64_t top =
          out_row / out_height * shape.height + out_row % out_height * shape.window.stride_y;
      for (row = std::max(row, top); row < top + shape.window.height; ++row) {
        lines.square_row(x, row);
        float* normalized = lines.spare(row % shape.window.height);
        lines.for_each_vector(row, [&](int64_t index, int place, int /*channel*/, int count) {
          const Bases bases(lines.squares() + place, formula);
          store(hn::Mul(load(x + index, count), bases.scale()), normalized + place);
        });
      }
      pool_row<T>(op, lines, top, out_row * shape.out_width() * shape.channels, kept);
    }
  });
}

// Each pixel of a row sums dy from the windows that it won.
template <class T>
HWY_INLINE void gather_row(const LrnBackward& op, int64_t row, int pitch, float* gathered) {
  const PoolShape& shape = op.shape;
  std::fill_n(gathered, shape.width * pitch, 0);
  for (int pixel = 0; pixel < shape.width; ++pixel, gathered += pitch) {
    for_each_window_over(
        shape, (row * shape.width + pixel) * shape.channels, [&](int64_t out, int tap) {
          for (int channel = 0; channel < shape.channels; channel += lanes) {
            const int count = shape.channels - channel;
            Floats dy = load(as<T>(op.dy) + out + channel, count);
            if (op.winners) {
              const Integers winner =
                  hn::PromoteTo(i32_tag, load_first(bytes_tag, op.winners + out + channel, count));
              dy = hn::IfThenElseZero(
                  hn::RebindMask(f32_tag, hn::Eq(winner, hn::Set(i32_tag, tap))), dy);
            }
            store(hn::Add(load(gathered + channel), dy), gathered + channel);
          }
        });
  }
}

template <class T>
void backward(const LrnBackward& op, const Context& context) {
  const PoolShape shape = op.shape;
  const T* x = as<T>(op.x);
  const auto formula = op.settings.formula<float>();
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  auto* all_lines = tables.scratch.take<float>(cpu_threads() * Lines::floats_for(shape));
  const ChannelSums<float> dbias(tables);
  on_all_threads([=](Share share) {
    const Lines lines(shape, all_lines, share);
    float* directs = lines.spare(0);
    float* pulls = lines.spare(1);
    const Floats kept_scale = splat(static_cast<float>(op.kept_scale));
    const auto sums = dbias.start(share);
    const auto pull = [](auto... terms) { return LrnFormula<float>::pull(terms...); };
    const auto through_lrn = [=](auto... terms) { return formula.gradient(terms...); };
    const auto through_relu = [](float dy, float y) { return rectify_gradient(dy, y); };
    const Share::Span span = share.of(int64_t{shape.images} * shape.height);
    for (int64_t row = span.begin; row < span.end; ++row) {
      lines.square_row(x, row);
      gather_row<T>(op, row, lines.pitch(), directs);
      lines.for_each_vector(row, [&](int64_t index, int place, int /*channel*/, int count) {
        const Bases bases(lines.squares() + place, formula);
        const Floats direct = hn::Mul(hn::Mul(load(directs + place), kept_scale), bases.scale());
        store(direct, directs + place);
        store(lanewise(pull, direct, load(x + index, count), bases.inverse()), pulls + place);
      });
      lines.for_each_vector(row, [&](int64_t index, int place, int channel, int count) {
        const Floats values = load(x + index, count);
        Floats gradient =
            lanewise(through_lrn, load(directs + place), values, sum_around(pulls + place));
        if (op.dbias) gradient = lanewise(through_relu, gradient, values);
        store(gradient, as<T>(op.dx) + index, count);
        sums.add(channel, {gradient});
      });
      sums.flush();
    }
  });
  if (op.dbias) dbias.store_totals(op.dbias);
}

template <class Lrn>
size_t workspace(const Lrn& op, const DeviceInfo& device) {
  return sizeof(float) * cpu_threads() * Lines::floats_for(op.shape) +
         channel_workspace(op, device);
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

template <class Lrn>
Variant<Lrn> only_usual(Variant<Lrn> variant) {
  variant.supports = [](const Lrn& op, const DeviceInfo& /*device*/) {
    return op.settings.is_usual();
  };
  return variant;
}

const Registration registration{
    only_usual(PARAPH_SIMD_VARIANT(forward, HWY_STATIC_DISPATCH(workspace<LrnForward>))),
    only_usual(PARAPH_SIMD_VARIANT(backward, HWY_STATIC_DISPATCH(workspace<LrnBackward>)))};

}  // namespace
}  // namespace paraph
#endif
