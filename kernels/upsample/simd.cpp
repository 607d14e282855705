// Upsampling on the CPU, one axis at a time. The step along x works on the few rows of the small
// tensor; the step along y then mixes whole rows, at full width however few the channels. Threads
// share out the rows that are written, and the large tensor's traffic bounds them.
#include <utility>

#include "kernels/upsample/upsample.h"

#define HWY_TARGET_INCLUDE "kernels/upsample/simd.cpp"
#include "kernels/device/simd_pack.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

// The blend of each column of y, and two rows of floats for each thread.
class Rows {
 public:
  static size_t bytes_for(const UpsampleShape& shape) {
    return Scratch::bytes_for<Blend<float>>(shape.out_width) +
           Scratch::bytes_for_shares<float>(2 * length_of(shape));
  }

  Rows(const UpsampleShape& shape, const Context& context) : length_(length_of(shape)) {
    Scratch scratch(context.workspace);
    across_ = scratch.take<Blend<float>>(shape.out_width);
    rows_ = scratch.take_for_shares<float>(2 * length_);
    for (int x = 0; x < shape.out_width; ++x) across_[x] = shape.across().blend<float>(x);
  }

  Blend<float> across(int x) const { return across_[x]; }
  float* row(Share share, int which) const { return rows_[share.index] + which * length_; }

 private:
  static int64_t length_of(const UpsampleShape& shape) {
    return round_up(shape.out_width * shape.channels, most_lanes);
  }

  int64_t length_;
  Blend<float>* across_;
  PerShare<float> rows_;
};

template <class T>
void stretch_row(const UpsampleShape& shape, const Rows& rows, const T* from, float* to) {
  for (int x = 0; x < shape.out_width; ++x, to += shape.channels) {
    const Blend<float> across = rows.across(x);
    const T* first = from + across.first * shape.channels;
    const T* second = from + across.second * shape.channels;
#pragma omp simd
    for (int channel = 0; channel < shape.channels; ++channel) {
      to[channel] = across(first[channel], second[channel]);
    }
  }
}

template <class T>
void forward(const UpsampleForward& op, const Context& context) {
  const UpsampleShape shape = op.shape;
  const Rows rows(shape, context);
  const int length = shape.out_width * shape.channels;
  on_all_threads([=](Share share) {
    // A blend's rows are neighbours, so even rows can keep to one place and odd rows to the other.
    int64_t held[2] = {-1, -1};
    const auto stretched = [&](int64_t row) {
      float* to = rows.row(share, static_cast<int>(row % 2));
      if (std::exchange(held[row % 2], row) != row) {
        stretch_row(shape, rows, as<T>(op.x) + row * shape.width * shape.channels, to);
      }
      return to;
    };
    const Share::Span span = share.of(int64_t{shape.images} * shape.out_height);
    for (int64_t row = span.begin; row < span.end; ++row) {
      const auto down = shape.down().blend<float>(static_cast<int>(row % shape.out_height));
      const int64_t top = row / shape.out_height * shape.height;
      const float* upper = stretched(top + down.first);
      const float* lower = stretched(top + down.second);
      for (int at = 0; at < length; at += lanes) {
        const int64_t index = row * length + at;
        Floats values = lanewise(down, load(upper + at), load(lower + at));
        if (op.addend) values = hn::Add(values, load(as<T>(op.addend) + index, length - at));
        store(values, as<T>(op.y) + index, length - at);
      }
    }
  });
}

// The gradient of stretch_row. `sums` has room for a pixel.
template <class T>
void shrink_row(const UpsampleShape& shape, const Rows& rows, const float* from, float* sums,
                T* to) {
  for (int in = 0; in < shape.width; ++in, to += shape.channels) {
    std::fill_n(sums, shape.channels, 0);
    const int end = shape.across().readers_end(in);
    for (int x = shape.across().readers_begin(in); x < end; ++x) {
      const float weight = rows.across(x).weight_of(in);
      const float* pixel = from + x * shape.channels;
#pragma omp simd
      for (int channel = 0; channel < shape.channels; ++channel) {
        sums[channel] += weight * pixel[channel];
      }
    }
    for (int channel = 0; channel < shape.channels; channel += lanes) {
      store(load(sums + channel), to + channel, shape.channels - channel);
    }
  }
}

template <class T>
void backward(const UpsampleBackward& op, const Context& context) {
  const UpsampleShape shape = op.shape;
  const Rows rows(shape, context);
  const int length = shape.out_width * shape.channels;
  on_all_threads([=](Share share) {
    float* sums = rows.row(share, 0);
    const Share::Span span = share.of(int64_t{shape.images} * shape.height);
    for (int64_t row = span.begin; row < span.end; ++row) {
      const auto in = static_cast<int>(row % shape.height);
      const T* image = as<T>(op.dy) + row / shape.height * shape.out_height * length;
      std::fill_n(sums, round_up(length, lanes), 0);
      for (int y = shape.down().readers_begin(in); y < shape.down().readers_end(in); ++y) {
        const Floats weight = splat(shape.down().blend<float>(y).weight_of(in));
        const T* dy = image + int64_t{y} * length;
        for (int at = 0; at < length; at += lanes) {
          prefetch_ahead(dy + at);
          store(hn::MulAdd(weight, load(dy + at, length - at), load(sums + at)), sums + at);
        }
      }
      shrink_row(shape, rows, sums, rows.row(share, 1),
                 as<T>(op.dx) + row * shape.width * shape.channels);
    }
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

template <class Kernel>
size_t workspace(const Kernel& op, const DeviceInfo& /*device*/) {
  return HWY_NAMESPACE::Rows::bytes_for(op.shape);
}

const Registration registration{PARAPH_SIMD_VARIANT(forward, workspace<UpsampleForward>),
                                PARAPH_SIMD_VARIANT(backward, workspace<UpsampleBackward>)};

}  // namespace
}  // namespace paraph
#endif
