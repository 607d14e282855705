// The definition of the stem: one thread a pooled value, and one a channel for whatever is a sum.
#include "kernels/device/for_each.cuh"
#include "kernels/stem/stem.h"

namespace paraph {
namespace {

template <class Visit>
PARAPH_HD void for_each_activation(const StemShape& shape, int channel, Visit visit) {
  for (int image = 0; image < shape.images; ++image) {
    for (int y = 0; y < shape.conv_height(); ++y) {
      for (int x = 0; x < shape.conv_width(); ++x) visit(Position{image, y, x, channel});
    }
  }
}

template <class T>
PARAPH_HD void pool_window(const StemForward& op, int64_t index) {
  const StemShape& shape = op.shape;
  const Position out = position_of(index, shape.out_height(), shape.out_width(), shape.channels);
  const int side = window_side(shape.pool);
  const Wide<T> sign = op.gamma && as<Wide<T>>(op.gamma)[out.channel] < 0 ? -1 : 1;
  Wide<T> sum = 0;
  Wide<T> best = 0;
  int winner = 0;
  for (int tap = 0; tap < side * side; ++tap) {
    const Wide<T> activation =
        op.conv.activation<T>(shape, {out.image, out.y * stem_cell_side + tap / side,
                                      out.x * stem_cell_side + tap % side, out.channel});
    sum += activation;
    if (tap == 0 || sign * activation > sign * best) {
      best = activation;
      winner = tap;
    }
  }
  const auto normalize = op.norm.of_channel<Wide<T>>(out.channel);
  as<T>(op.y)[index] = T(normalize(shape.pool == StemPool::max ? best : sum / stem_cell_pixels));
  if (op.winners) op.winners[index] = winner;
}

// The sum of dy over the windows that average an activation or that it won.
template <class T>
PARAPH_HD Wide<T> gather(const StemBackward& op, const Position& at) {
  const StemShape& shape = op.shape;
  const int side = window_side(shape.pool);
  Wide<T> sum = 0;
  for (int row = at.y % stem_cell_side; row < side && row <= at.y; row += stem_cell_side) {
    for (int column = at.x % stem_cell_side; column < side && column <= at.x;
         column += stem_cell_side) {
      const Position out{at.image, (at.y - row) / stem_cell_side, (at.x - column) / stem_cell_side,
                         at.channel};
      if (out.y >= shape.out_height() || out.x >= shape.out_width()) continue;
      const int64_t index = index_of(out, shape.out_height(), shape.out_width(), shape.channels);
      if (!op.winners || op.winners[index] == row * side + column) sum += as<T>(op.dy)[index];
    }
  }
  return sum;
}

template <class T>
void forward(const StemForward& op, const Context& context) {
  const StemShape shape = op.shape;
  for_each_index(context, shape.out_count(),
                 [=] PARAPH_HD(int64_t index) { pool_window<T>(op, index); });
  if (!op.moments.mean) return;
  for_each_index(context, shape.channels, [=] PARAPH_HD(int64_t index) {
    const auto channel = static_cast<int>(index);
    const double pivot = op.pivot<T>(channel);
    double sum = 0;
    double squares = 0;
    for_each_activation(shape, channel, [&](const Position& at) {
      const double offset = op.conv.activation<T>(shape, at) - pivot;
      sum += offset;
      squares += offset * offset;
    });
    op.moments.store<Wide<T>>(channel, shape.conv_pixels(), pivot, sum, squares);
  });
}

template <class T>
void backward(const StemBackward& op, const Context& context) {
  const StemShape shape = op.shape;
  for_each_index(context, shape.channels, [=] PARAPH_HD(int64_t index) {
    const auto channel = static_cast<int>(index);
    const auto gradient_of = op.of_channel<Wide<T>>(channel);
    double totals[StemBackward::sums] = {};
    for_each_activation(shape, channel, [&](const Position& at) {
      const double gradient = gradient_of(gather<T>(op, at), op.conv.activation<T>(shape, at));
      for (int tap = 0; tap < stem_taps; ++tap)
        totals[tap] += gradient * op.conv.pixel_under<T>(shape, at, tap);
      totals[stem_taps] += gradient;
    });
    op.store<Wide<T>>(channel, totals);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
