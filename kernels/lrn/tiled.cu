// LRN with a pixel spread over the lanes of a warp, or of a part of one, eight channels to a
// thread. Shuffles bring the two channels on either side. Lanes past the last channel or the last
// pixel hold zeros, which is the padding that the sums need.
//
// Forward a thread takes one window, and normalises each of its taps: overlapping windows repeat
// that work, so arithmetic bounds it. Backward it takes one pixel of x, and gathers from at most
// 2x2 windows; arithmetic and memory are about even.
#include <bit>

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/lrn/lrn.h"
#include "kernels/max_pool/tiled.cuh"

namespace paraph {
namespace {

constexpr int lanes = dropout_group;
constexpr int reach = LrnSettings::usual_reach;
constexpr int widest_window = 3;
constexpr int windows_across = 2;  // that a pixel can lie under

template <class T>
constexpr int resident_blocks = Pack<T>::is_bf16 ? 3 : 2;

// A thread's channels of one pixel.
template <class T>
struct Channels {
  static constexpr int size = pack_size<T>;
  Pack<T> packs[lanes / size] = {};

  __device__ void load(const void* values, int index) {
#pragma unroll
    for (int first = 0; first < lanes; first += size)
      packs[first / size] = load_pack<T>(values, index + first);
  }

  __device__ float operator[](int lane) const { return packs[lane / size][lane % size]; }

  template <class ValueOf>
  __device__ static void store(void* values, int index, ValueOf value_of) {
#pragma unroll
    for (int first = 0; first < lanes; first += size) {
      store_pack(values, index + first,
                 Pack<T>::of([&](int lane) { return value_of(first + lane); }));
    }
  }
};

using Winners = WinnerPack<bf16>;

// Replaces each term by the sum of those around it. Every thread of the warp calls this together.
__device__ void sum_around(float (&terms)[lanes]) {
  float line[lanes + 2 * reach];
#pragma unroll
  for (int step = 0; step < reach; ++step) {
    const float below = __shfl_up_sync(whole_warp, terms[lanes - reach + step], 1, blockDim.x);
    const float above = __shfl_down_sync(whole_warp, terms[step], 1, blockDim.x);
    line[step] = threadIdx.x > 0 ? below : 0;
    line[reach + lanes + step] = threadIdx.x + 1 < blockDim.x ? above : 0;
  }
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) line[reach + lane] = terms[lane];
    // Two neighbours have four of their five terms in common.
#pragma unroll
  for (int lane = 0; lane < lanes; lane += 2) {
    const float common = (line[lane + 1] + line[lane + 2]) + (line[lane + 3] + line[lane + 4]);
    terms[lane] = line[lane] + common;
    terms[lane + 1] = common + line[lane + 5];
  }
}

// Powers of the bases of a thread's channels.
class Bases {
 public:
  template <class T>
  __device__ Bases(const Channels<T>& x, const LrnFormula<float>& formula) {
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) roots_[lane] = x[lane] * x[lane];
    sum_around(roots_);
#pragma unroll
    for (float& root : roots_) root = inverse_root(formula.base(root));
  }

  __device__ float inverse(int lane) const { return roots_[lane] * roots_[lane]; }
  // base^-0.75
  __device__ float scale(int lane) const { return inverse(lane) * inverse_root(roots_[lane]); }

 private:
  float roots_[lanes];
};

// Calls `visit(position, is_real)` as often in every thread of a block, for the shuffles' sake.
template <class Visit>
__device__ void for_each_place(const Places& places, int channels, Visit visit) {
  const int channel = threadIdx.x * lanes;
  for (int first = blockIdx.x * blockDim.y; first < places.count; first += row_stride()) {
    const int flat = first + threadIdx.y;
    const auto across = places.width.divide(flat);
    const auto down = places.height.divide(across.quotient);
    visit(Position{down.quotient, down.remainder, across.remainder, channel},
          flat < places.count && channel < channels);
  }
}

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks<T>)
    forward_kernel(LrnForward op, Places windows, LrnFormula<float> formula) {
  const PoolShape& shape = op.shape;
  const PoolWindow& window = shape.window;
  for_each_place(windows, shape.channels, [&](const Position& out, bool is_real) {
    const Position in{out.image, out.y * window.stride_y, out.x * window.stride_x, out.channel};
    float best[lanes] = {};
    int taps[lanes] = {};
    for (int row = 0; row < window.height; ++row) {
      const int first = narrow_index({in.image, in.y + row, in.x, in.channel}, shape.height,
                                     shape.width, shape.channels);
      Channels<T> x[widest_window];
#pragma unroll
      for (int column = 0; column < widest_window; ++column) {
        if (is_real && column < window.width) x[column].load(op.x, first + column * shape.channels);
      }
#pragma unroll
      for (int column = 0; column < widest_window; ++column) {
        if (column >= window.width) break;
        const int tap = row * window.width + column;
        const Bases bases(x[column], formula);
#pragma unroll
        for (int lane = 0; lane < lanes; ++lane) {
          const float value = x[column][lane] * bases.scale(lane);
          if (tap == 0 || value > best[lane]) {
            best[lane] = value;
            taps[lane] = tap;
          }
        }
      }
    }

    if (!is_real) return;
    const int index =
        narrow_index(out, windows.height.value(), windows.width.value(), shape.channels);
    const auto kept = op.dropout.from<float>(index);
    Channels<T>::store(op.y, index, [&](int lane) { return kept(lane, best[lane]); });
    Winners winners{};
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) winners.set_bits(lane, taps[lane]);
    winners.mark_dropped(kept);
    if (op.winners) *reinterpret_cast<Winners*>(op.winners + index) = winners;
  });
}

// What the backward pass would otherwise divide for at every pixel.
struct Covering {
  Divisor stride_y;
  Divisor stride_x;
  int out_height;
  int out_width;
};

// Adds dy from the windows that each channel of this pixel won.
template <class T>
__device__ void gather(const LrnBackward& op, const Covering& covering, const Position& in,
                       float (&gathered)[lanes]) {
  constexpr int count = windows_across * windows_across;
  const PoolWindow& window = op.shape.window;
  const auto down = covering.stride_y.divide(in.y);
  const auto across = covering.stride_x.divide(in.x);
  Channels<T> dy[count];
  Winners winners[count] = {};
  int taps[count];
#pragma unroll
  for (int which = 0; which < count; ++which) {
    const int up = which / windows_across;
    const int left = which % windows_across;
    const Position out{in.image, down.quotient - up, across.quotient - left, in.channel};
    const int row = down.remainder + up * window.stride_y;
    const int column = across.remainder + left * window.stride_x;
    const bool covers = row < window.height && column < window.width && out.y >= 0 && out.x >= 0 &&
                        out.y < covering.out_height && out.x < covering.out_width;
    taps[which] = covers ? row * window.width + column : -1;
    if (!covers) continue;
    const int index = narrow_index(out, covering.out_height, covering.out_width, op.shape.channels);
    dy[which].load(op.dy, index);
    if (op.winners) winners[which] = *reinterpret_cast<const Winners*>(op.winners + index);
  }
#pragma unroll
  for (int which = 0; which < count; ++which) {
    if (taps[which] < 0) continue;
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      if (winners[which][lane] == taps[which]) gathered[lane] += dy[which][lane];
    }
  }
}

// A block may be wider than a pixel.
struct StoreBiasGradient : StoreTotal {
  int channels;

  __device__ void operator()(int column, const double (&total)[count]) const {
    if (column < channels) StoreTotal::operator()(column, total);
  }
};

template <class T>
__global__ void __launch_bounds__(column_threads, resident_blocks<T>)
    backward_kernel(LrnBackward op, Places pixels, Covering covering, LrnFormula<float> formula,
                    float kept_scale, ColumnSums<StoreBiasGradient> dbias) {
  const PoolShape& shape = op.shape;
  float sums[1][lanes] = {};
  for_each_place(pixels, shape.channels, [&](const Position& in, bool is_real) {
    const int index = narrow_index(in, shape.height, shape.width, shape.channels);
    Channels<T> x;
    float direct[lanes] = {};
    if (is_real) {
      x.load(op.x, index);
      gather<T>(op, covering, in, direct);
    }
    const Bases bases(x, formula);
    float pulls[lanes];
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      direct[lane] *= kept_scale * bases.scale(lane);
      pulls[lane] = LrnFormula<float>::pull(direct[lane], x[lane], bases.inverse(lane));
    }
    sum_around(pulls);
    if (!is_real) return;
    Channels<T>::store(op.dx, index, [&](int lane) {
      float gradient = formula.gradient(direct[lane], x[lane], pulls[lane]);
      if (op.dbias) gradient = rectify_gradient(gradient, x[lane]);
      sums[0][lane] += gradient;
      return gradient;
    });
  });
  dbias.add(sums);
}

template <class Lrn>
ColumnGrid grid_for(const Lrn& op, int places, const DeviceInfo& device) {
  const auto across =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(op.shape.channels / lanes)));
  const int down = column_threads / across;
  const int blocks = op.dtype == DType::bf16 ? resident_blocks<bf16> : resident_blocks<float>;
  return {resident_grid(ceil_div(places, down), device, blocks), dim3(across, down),
          across * lanes};
}

ColumnGrid backward_grid(const LrnBackward& op, const DeviceInfo& device) {
  return grid_for(op, op.shape.in_pixels(), device);
}

template <class T>
void forward(const LrnForward& op, const Context& context) {
  const Places windows(op.shape.images, op.shape.out_height(), op.shape.out_width());
  launch(context, forward_kernel<T>,
         grid_for(op, windows.count, context.device.info()).launch_shape(0), op, windows,
         op.settings.formula<float>());
}

template <class T>
void backward(const LrnBackward& op, const Context& context) {
  const PoolShape& shape = op.shape;
  const Covering covering{Divisor(shape.window.stride_y), Divisor(shape.window.stride_x),
                          shape.out_height(), shape.out_width()};
  launch_summing(context, backward_kernel<T>, backward_grid(op, context.device.info()),
                 StoreBiasGradient{{op.dbias}, shape.channels}, op,
                 Places(shape.images, shape.height, shape.width), covering,
                 op.settings.formula<float>(), static_cast<float>(op.kept_scale));
}

template <class Lrn>
Variant<Lrn> within_limits(Variant<Lrn> variant) {
  variant.supports = [](const Lrn& op, const DeviceInfo& /*device*/) {
    const PoolWindow& window = op.shape.window;
    return op.settings.is_usual() && op.shape.channels % lanes == 0 &&
           op.shape.channels <= lanes * warp_lanes &&
           window.width <= std::min(widest_window, windows_across * window.stride_x) &&
           window.height <= windows_across * window.stride_y;
  };
  return variant;
}

const Registration registration{within_limits(tiled_variant(forward<bf16>, forward<float>)),
                                within_limits(summing_variant(backward<bf16>, backward<float>,
                                                              backward_grid, StoreTotal::count))};

}  // namespace
}  // namespace paraph
