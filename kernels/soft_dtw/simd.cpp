// Soft DTW on the CPU. A thread takes every n-th pair and sweeps its table by antidiagonals, whose
// cells do not depend on each other: a lane is a row. Both sequences are first laid out by channel,
// the second one backwards, so that an antidiagonal reads both with plain loads. All of it stays in
// the L1 and L2 caches, and the exponentials and the logarithm bound it.
//
// No lane is masked. A cell left of the table stays unreachable, and one beyond its other sides
// leads to no cell inside.
#define HWY_TARGET_INCLUDE "kernels/soft_dtw/simd.cpp"
#include "kernels/device/simd.h"

#include <hwy/contrib/math/math-inl.h>

#include "kernels/device/simd_threads.h"
#include "kernels/soft_dtw/soft_dtw.h"

#ifndef PARAPH_SOFT_DTW_SWEEP_MEMORY
#define PARAPH_SOFT_DTW_SWEEP_MEMORY
namespace paraph {
namespace {

// One thread's part of the workspace, in floats.
struct SweepSizes {
  int line;       // one value for each step, with a vector's margin at both ends
  size_t planes;  // a line for each channel
  size_t shares = 0;
  size_t dx = 0;

  SweepSizes(SoftDtwShape shape, bool is_backward)
      : line(round_up(shape.steps, most_lanes) + 2 * most_lanes), planes(line * shape.channels) {
    if (!is_backward) return;
    shares = size_t{2} * line * (shape.steps + most_lanes);
    dx = round_up<size_t>(shape.count(), most_lanes);
  }

  size_t all() const { return dx + shares + 4 * planes + size_t{2} * line + most_lanes; }
};

template <class Kernel>
size_t workspace_for(const Kernel& op, const DeviceInfo& /*device*/) {
  const SweepSizes sizes(op.shape, std::is_same_v<Kernel, SoftDtwBackward>);
  return cpu_threads() * sizes.all() * sizeof(float);
}

}  // namespace
}  // namespace paraph
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

// Shares and gradients below about 1e-10 count as that or as zero, so that none is ever subnormal.
constexpr float lowest_exponent = -23;
constexpr float negligible = 1e-9F;

class Sweep {
 public:
  Sweep(SoftDtwShape shape, Alignment alignment, const SweepSizes& sizes, float* memory)
      : steps_(shape.steps),
        channels_(shape.channels),
        alignment_(alignment),
        sizes_(sizes),
        shares_(memory + sizes.dx),
        first_(shares_ + sizes.shares + most_lanes),
        second_(first_ + sizes.planes),
        d_first_(second_ + sizes.planes),
        d_second_(d_first_ + sizes.planes),
        lines_{d_second_ + sizes.planes, d_second_ + sizes.planes + sizes.line} {
    std::fill(first_ - most_lanes, lines_[0], 0.0F);
  }

  // Returns the last total. With `keeps_shares`, it notes where each cell was reached from.
  template <bool keeps_shares, class T>
  float fill(SequencePair<T> pair) {
    for_each_value([&](int at, int in_planes) { first_[in_planes] = pair.first[at]; },
                   [&](int at, int in_planes) { second_[in_planes] = pair.second[at]; });
    float* totals = lines_[0];     // of the last antidiagonal, by row
    float* diagonals = lines_[1];  // of the one before, and one row up
    std::fill(totals - 1, diagonals + steps_ + lanes, unreachable);
    diagonals[0] = 0;
    float* shares = shares_;
    for (int sum = 0; sum < 2 * steps_ - 1; ++sum) {
      for (int row = last_vector(sum); row >= first_vector(sum); row -= lanes) {
        const Floats above = load(totals + row - 1);
        const Floats reached =
            arrive_at<keeps_shares>(load(diagonals + row), above, load(totals + row), shares);
        store(above, diagonals + row);
        store(hn::Add(reached, cost(sum, row)), totals + row);
        if (keeps_shares) shares += 2 * lanes;
      }
    }
    shares_end_ = shares;
    return totals[steps_ - 1];
  }

  // Adds `scale` times the gradient of the last total.
  void add_gradients(float scale, float* d_first, float* d_second) {
    float* going_left = lines_[0];
    float* going_up = lines_[1];
    // What goes diagonally waits one antidiagonal, and then goes up.
    float waiting[longest_sequence + lanes] = {};
    std::fill(going_left, going_up + steps_ + lanes, 0.0F);
    going_left[steps_ - 1] = 1;
    const float* shares = shares_end_;
    for (int sum = 2 * steps_ - 2; sum >= 0; --sum) {
      for (int row = first_vector(sum); row <= last_vector(sum); row += lanes) {
        shares -= 2 * lanes;
        const Floats arrived = hn::Add(load(going_left + row), load(going_up + row + 1));
        const auto matters = hn::Gt(arrived, splat(negligible));
        const Floats gradient = hn::IfThenElseZero(matters, arrived);
        const Floats left = hn::Mul(gradient, load(shares));
        const Floats up = hn::Mul(gradient, load(shares + lanes));
        store(left, going_left + row);
        store(hn::Add(up, load(waiting + row)), going_up + row);
        store(hn::Sub(gradient, hn::Add(left, up)), waiting + row);
        if (!hn::AllFalse(f32_tag, matters)) add_cost_gradient(sum, row, gradient);
      }
      // The vector below has left the sweep, and what it last sent up must not arrive twice.
      if (sum < steps_ && (sum + 1) % lanes == 0) going_up[sum + 1] = 0;
    }
    for_each_value(
        [&](int at, int in_planes) { d_first[at] += 2 * scale * d_first_[in_planes]; },
        [&](int at, int in_planes) { d_second[at] += 2 * scale * d_second_[in_planes]; });
    std::fill(d_first_ - most_lanes, lines_[0] - most_lanes, 0.0F);
  }

 private:
  // The first rows of the vectors that cover the cells whose row and column add up to `sum`.
  int first_vector(int sum) const { return std::max(sum - steps_ + 1, 0) / lanes * lanes; }
  int last_vector(int sum) const { return std::min(sum, steps_ - 1) / lanes * lanes; }
  int place_in_second(int sum, int row) const { return steps_ - 1 - (sum - row); }

  template <class OfFirst, class OfSecond>
  HWY_INLINE void for_each_value(OfFirst of_first, OfSecond of_second) const {
    for (int channel = 0; channel < channels_; ++channel) {
      const int plane = channel * sizes_.line;
      for (int step = 0; step < steps_; ++step) {
        of_first(step * channels_ + channel, plane + step);
        of_second(step * channels_ + channel, plane + steps_ - 1 - step);
      }
    }
  }

  HWY_INLINE Floats cost(int sum, int row) const {
    const float* first = first_ + row;
    const float* second = second_ + place_in_second(sum, row);
    Floats squares = splat(0);
    for (size_t plane = 0; plane < sizes_.planes; plane += sizes_.line) {
      const Floats gap = hn::Sub(load(first + plane), load(second + plane));
      squares = hn::MulAdd(gap, gap, squares);
    }
    return squares;
  }

  HWY_INLINE void add_cost_gradient(int sum, int row, Floats gradient) {
    const int place = place_in_second(sum, row);
    for (size_t plane = 0; plane < sizes_.planes; plane += sizes_.line) {
      const Floats gap = hn::Sub(load(first_ + plane + row), load(second_ + plane + place));
      float* to_first = d_first_ + plane + row;
      float* to_second = d_second_ + plane + place;
      store(hn::MulAdd(gradient, gap, load(to_first)), to_first);
      store(hn::NegMulAdd(gradient, gap, load(to_second)), to_second);
    }
  }

  // `arrive` for vectors. Sorting the totals saves the exponential of the least, which is one.
  template <bool keeps_shares>
  HWY_INLINE Floats arrive_at(Floats diagonal, Floats above, Floats left, float* shares) const {
    const Floats penalty = splat(static_cast<float>(alignment_.warp_penalty));
    const Floats softness = splat(static_cast<float>(alignment_.softness));
    const Floats near_side = hn::Add(hn::Min(above, left), penalty);
    const Floats far_side = hn::Add(hn::Max(above, left), penalty);
    const Floats least = hn::Min(diagonal, near_side);
    const Floats of_loser = weight(hn::Sub(least, hn::Max(diagonal, near_side)));
    const Floats of_far = weight(hn::Sub(least, far_side));
    const Floats sum = hn::Add(hn::Add(of_loser, of_far), splat(1));
    if constexpr (keeps_shares) {
      const Floats of_near = hn::IfThenElse(hn::Lt(near_side, diagonal), splat(1), of_loser);
      const auto left_is_near = hn::Lt(left, above);
      const Floats share = hn::Div(splat(1), sum);
      store(hn::Mul(hn::IfThenElse(left_is_near, of_near, of_far), share), shares);
      store(hn::Mul(hn::IfThenElse(left_is_near, of_far, of_near), share), shares + lanes);
    }
    return hn::NegMulAdd(softness, hn::Log(f32_tag, sum), least);
  }

  HWY_INLINE Floats weight(Floats gap) const {
    const Floats exponent = hn::Mul(gap, splat(sharpness_));
    return hn::Exp(f32_tag, hn::Max(exponent, splat(lowest_exponent)));
  }

  int steps_;
  int channels_;
  Alignment alignment_;
  float sharpness_ = static_cast<float>(1 / alignment_.softness);
  SweepSizes sizes_;
  float* shares_;  // a vector from the left and one from above, in the order of the sweep
  float* first_;
  float* second_;
  float* d_first_;
  float* d_second_;
  float* lines_[2];
  const float* shares_end_ = nullptr;
};

template <class T>
void forward(const SoftDtwForward& op, const Context& context) {
  const SweepSizes sizes(op.shape, false);
  for_each_share([&](Share share) HWY_ATTR {
    Sweep sweep(op.shape, op.alignment, sizes,
                as<float>(context.workspace) + share.index * sizes.all());
    for (int index = share.index; index < op.shape.pairs; index += share.shares) {
      const SequencePair<T> pair = op.inputs.pair<T>(op.shape, index);
      const float total = sweep.fill<false>(pair);
      as<float>(op.distances)[index] = total * distance_per_total(total, op.shape.steps);
    }
  });
}

// Each thread sums into a dx of its own.
template <class T>
void backward(const SoftDtwBackward& op, const Context& context) {
  const SweepSizes sizes(op.shape, true);
  const auto memory_of = [&](int thread) {
    return as<float>(context.workspace) + thread * sizes.all();
  };
  for_each_share([&](Share share) HWY_ATTR {
    float* dx = memory_of(share.index);
    std::fill_n(dx, sizes.dx, 0.0F);
    Sweep sweep(op.shape, op.alignment, sizes, dx);
    for (int index = share.index; index < op.shape.pairs; index += share.shares) {
      const SequencePair<T> pair = op.inputs.pair<T>(op.shape, index);
      const float total = sweep.fill<true>(pair);
      const float slope = distance_per_total(total, op.shape.steps);
      sweep.add_gradients(as<float>(op.dy)[index] * slope, dx + (pair.first - as<T>(op.inputs.x)),
                          dx + (pair.second - as<T>(op.inputs.x)));
    }
  });
  for_each_share([&](Share share) HWY_ATTR {
    const Share::Span span = share.of(op.shape.count(), lanes);
    for (int64_t at = span.begin; at < span.end; at += lanes) {
      Floats sum = load(memory_of(0) + at);
      for (int thread = 1; thread < share.shares; ++thread) {
        sum = hn::Add(sum, load(memory_of(thread) + at));
      }
      store(sum, as<T>(op.dx) + at, static_cast<int>(span.end - at));
    }
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
const Registration registration{PARAPH_SIMD_VARIANT(forward, workspace_for<SoftDtwForward>),
                                PARAPH_SIMD_VARIANT(backward, workspace_for<SoftDtwBackward>)};
}  // namespace paraph
#endif
