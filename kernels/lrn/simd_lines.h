// What both directions of the LRN share on the CPU: a row's squares, and the powers of their sums.
// Include this after simd_columns.h.
#include "kernels/lrn/lrn.h"

#if defined(PARAPH_SIMD_LINES_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_LINES_TOGGLE
#undef PARAPH_SIMD_LINES_TOGGLE
#else
#define PARAPH_SIMD_LINES_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {

// One thread's lines of floats, each with room for a row of x. The first holds squares.
class Lines {
 public:
  Lines(const PoolShape& shape, float* floats)
      : shape_(shape), pitch_(pitch_of(shape)), first_(floats + most_lanes) {
    std::fill_n(first_ - most_lanes, floats_for(shape), 0);
  }

  static int64_t floats_for(const PoolShape& shape) {
    return most_lanes +
           int64_t{1 + std::max(shape.window.height, 2)} * shape.width * pitch_of(shape);
  }

  int pitch() const { return pitch_; }
  float* squares() const { return first_; }
  float* spare(int64_t line) const { return first_ + (1 + line) * shape_.width * pitch(); }

  // Calls `visit(index in x, place in a line, channel, channels left)` for each vector of a row.
  template <class Visit>
  HWY_INLINE void for_each_vector(int64_t row, const Visit& visit) const {
    if (shape_.channels % lanes == 0) return for_each_whole_vector(row, visit);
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
  // One loop, since a pixel may be a single vector.
  template <class Visit>
  HWY_INLINE void for_each_whole_vector(int64_t row, const Visit& visit) const {
    const int channels = shape_.channels;
    const int end = shape_.width * pitch_;
    const int gap = pitch_ - channels;
    int64_t index = row * shape_.width * channels;
    for (int place = 0, channel = 0; place < end; place += lanes, index += lanes) {
      visit(index, place, channel, lanes);
      channel += lanes;
      if (channel < channels) continue;
      channel = 0;
      place += gap;
    }
  }

  static int pitch_of(const PoolShape& shape) {
    return round_up(shape.channels, most_lanes) + most_lanes;
  }

  PoolShape shape_;
  int pitch_;
  float* first_;
};

HWY_INLINE Floats sum_around(const float* centre) {
  Floats sum = load(centre);
  for (int step = 1; step <= LrnSettings::usual_reach; ++step) {
    sum = hn::Add(sum, hn::Add(load(centre - step), load(centre + step)));
  }
  return sum;
}

// Two estimated square roots and Newton's method take a third of the time of two exact ones and a
// division. x86 estimates 12 bits or more, which one step doubles. Arm estimates 8.
HWY_INLINE Floats inverse_fourth_root(Floats values) {
  const Floats inverse_root = hn::ApproximateReciprocalSqrt(values);
  Floats root = inverse_root * hn::ApproximateReciprocalSqrt(inverse_root);
  for (int step = 0; step < (HWY_ARCH_X86 ? 1 : 2); ++step) {
    const Floats square = root * root;
    root = root * hn::NegMulAdd(splat(0.25F) * values, square * square, splat(1.25F));
  }
  return root;
}

// Powers of a vector of bases, from base^-0.25.
class Bases {
 public:
  HWY_INLINE Bases(const float* squares, LrnFormula<float> formula)
      : root_(inverse_fourth_root(
            lanewise([=](float sum) { return formula.base(sum); }, sum_around(squares)))) {}

  HWY_INLINE Floats scale() const { return hn::Mul(hn::Mul(root_, root_), root_); }
  HWY_INLINE Floats inverse() const { return hn::Mul(scale(), root_); }

 private:
  Floats root_;
};

}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_LINES_TOGGLE
