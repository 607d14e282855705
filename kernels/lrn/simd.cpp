// LRN on the CPU. Threads share the rows of the image, and lanes are channels. A row's squares go
// to a line in the cache with zeros between its pixels, so the sum around a channel is five shifted
// loads. Forward, each row is normalised once, into a ring as tall as the pool's window. Arithmetic
// bounds both directions.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/lrn/lrn.h"

#define HWY_TARGET_INCLUDE "kernels/lrn/simd.cpp"
#include "kernels/device/simd_columns.h"
#include "kernels/dropout/simd_mask.h"
#include "kernels/lrn/simd_lines.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

constexpr hn::Rebind<uint8_t, hn::ScalableTag<int32_t>> bytes_tag;

// The rows from `top` on are in the ring.
template <class T, class Window>
HWY_INLINE void pool_row(const LrnForward& op, Window window, const Lines& lines, int64_t top,
                         int64_t out, KeptValues& kept) {
  const PoolShape& shape = op.shape;
  const auto top_line = static_cast<int>(top % window.height);
  const int out_width = shape.out_width();
  for (int x = 0; x < out_width; ++x, out += shape.channels) {
    for (int channel = 0; channel < shape.channels; channel += lanes) {
      const int corner = x * window.stride_x * lines.pitch() + channel;
      Floats best = load(lines.spare(top_line) + corner);
      Integers winner = hn::Zero(i32_tag);
      for (int row = 0, line = top_line; row < window.height; ++row) {
        for (int column = row == 0 ? 1 : 0; column < window.width; ++column) {
          const Floats value = load(lines.spare(line) + corner + column * lines.pitch());
          winner = hn::IfThenElse(hn::RebindMask(i32_tag, hn::Gt(value, best)),
                                  hn::Set(i32_tag, row * window.width + column), winner);
          best = hn::Max(value, best);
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

// With no winners and no dropout, as in inference. The first line takes the best of each column.
template <class T>
HWY_INLINE void pool_values(const LrnForward& op, const Lines& lines, int64_t out_row) {
  const PoolShape shape = op.shape;
  const int pitch = lines.pitch();
  const float* columns = lines.spare(0);
  for (int line = 1; line < shape.window.height; ++line) {
    const float* values = lines.spare(line);
    float* best = lines.squares();
    lines.for_each_vector(0, [&](int64_t /*index*/, int place, int /*channel*/, int /*count*/) {
      store(hn::Max(load(columns + place), load(values + place)), best + place);
    });
    columns = best;
  }
  const int out_width = shape.out_width();
  for (int channel = 0; channel < shape.channels; channel += lanes) {
    T* y = as<T>(op.y) + out_row * out_width * shape.channels + channel;
    const float* corner = columns + channel;
    for (int x = 0; x < out_width;
         ++x, y += shape.channels, corner += shape.window.stride_x * pitch) {
      Floats best = load(corner);
      for (int column = 1; column < shape.window.width; ++column) {
        best = hn::Max(load(corner + column * pitch), best);
      }
      store(best, y, shape.channels - channel);
    }
  }
}

template <class T>
void forward(const LrnForward& op, const Context& context) {
  const PoolShape shape = op.shape;
  const T* x = as<T>(op.x);
  const auto formula = op.settings.formula<float>();
  const auto all_lines =
      Scratch(context.workspace).take_for_shares<float>(Lines::floats_for(shape));
  on_all_threads([=](Share share) {
    const Lines lines(shape, all_lines[share.index]);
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
      const int64_t out = out_row * shape.out_width() * shape.channels;
      if (!op.winners && !op.dropout.counter) {
        pool_values<T>(op, lines, out_row);
      } else if (OverlappingWindow::matches(shape.window)) {
        pool_row<T>(op, OverlappingWindow(), lines, top, out, kept);
      } else {
        pool_row<T>(op, shape.window, lines, top, out, kept);
      }
    }
  });
}

// Each window over a row hands dy to the pixel that won it, if that lies in this row.
template <class T>
HWY_INLINE void gather_row(const LrnBackward& op, int64_t row, int pitch, float* gathered) {
  const PoolShape& shape = op.shape;
  const PoolWindow& window = shape.window;
  const int out_height = shape.out_height();
  const int out_width = shape.out_width();
  const auto y = static_cast<int>(row % shape.height);
  std::fill_n(gathered, shape.width * pitch, 0);
  for (int down = y % window.stride_y; down < window.height && down <= y; down += window.stride_y) {
    const int out_y = (y - down) / window.stride_y;
    if (out_y >= out_height) continue;
    int64_t out = (row / shape.height * out_height + out_y) * out_width * shape.channels;
    for (int x = 0; x < out_width; ++x, out += shape.channels) {
      for (int channel = 0; channel < shape.channels; channel += lanes) {
        const int count = shape.channels - channel;
        const Floats dy = load(as<T>(op.dy) + out + channel, count);
        const Integers winner =
            op.winners
                ? hn::PromoteTo(i32_tag, load_first(bytes_tag, op.winners + out + channel, count))
                : hn::Zero(i32_tag);
        float* sum = gathered + x * window.stride_x * pitch + channel;
        for (int column = 0; column < window.width; ++column, sum += pitch) {
          const auto won = hn::Eq(winner, hn::Set(i32_tag, down * window.width + column));
          store(load(sum) + hn::IfThenElseZero(hn::RebindMask(f32_tag, won), dy), sum);
        }
      }
    }
  }
}

template <class T>
void backward(const LrnBackward& op, const Context& context) {
  const PoolShape shape = op.shape;
  const T* x = as<T>(op.x);
  const auto formula = op.settings.formula<float>();
  Tables tables{Scratch(context.workspace), shape.channels, shape.channels};
  const auto all_lines = tables.scratch.take_for_shares<float>(Lines::floats_for(shape));
  const ChannelSums<float> dbias(tables);
  on_all_threads([=](Share share) {
    const Lines lines(shape, all_lines[share.index]);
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
  return Scratch::bytes_for_shares<float>(Lines::floats_for(op.shape)) +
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
