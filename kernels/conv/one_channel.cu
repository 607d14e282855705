// One-channel convolution with scalar arithmetic, for f32 and for cards without bf16 tensor cores.
// A thread keeps one pack of filters. Forward it computes a few pixels at once, so that each weight
// that it loads is used several times; backward it sums nine taps over all of its pixels.
#include "kernels/conv/one_channel.cuh"

#include <numeric>

#include "kernels/bias_relu/bias_relu.h"

namespace paraph::one_channel {
namespace {

constexpr int thread_pixels = 4;
constexpr int thread_taps = 9;
constexpr int weights_resident_blocks = 2;

// The block's weights, as [tap][filter].
template <class T>
__device__ void stage_weights(const ConvForward& conv, float* staged) {
  const int taps = conv.shape.taps();
  const int filters = blockDim.x * pack_size<T>;
  for (int index = thread_in_block(); index < taps * filters; index += column_threads) {
    const int filter = blockIdx.y * filters + index % filters;
    staged[index] = as<T>(conv.weight)[filter * taps + index / filters];
  }
}

template <class T>
__global__ void __launch_bounds__(column_threads, 3) forward_kernel(ConvForward conv, Bands bands) {
  constexpr int lanes = pack_size<T>;
  const ConvWindow& window = conv.shape.window;
  const Band band = bands[blockIdx.x];
  auto* input = shared_memory<float>();
  float* weights = input + bands.shared_bytes() / sizeof(float);
  float bias[lanes] = {};
  if (conv.bias) load_floats(bias, conv.bias, first_channel<T>());
  bands.stage(band, as<T>(conv.x), input);
  stage_weights<T>(conv, weights);
  __syncthreads();

  for (int first = threadIdx.y; first < band.pixels; first += thread_pixels * blockDim.y) {
    const float* corners[thread_pixels];
#pragma unroll
    for (int part = 0; part < thread_pixels; ++part) {
      corners[part] = input + bands.pixel_offset(band, first + part * blockDim.y);
    }
    float sums[thread_pixels][lanes] = {};
    for (int row = 0, tap = 0; row < window.height; ++row) {
      for (int column = 0; column < window.width; ++column, ++tap) {
        float weight[lanes];
        load_floats(weight, weights, (tap * blockDim.x + threadIdx.x) * lanes);
#pragma unroll
        for (int part = 0; part < thread_pixels; ++part) {
          const float value = corners[part][row * bands.pitch() + column];
#pragma unroll
          for (int lane = 0; lane < lanes; ++lane) sums[part][lane] += value * weight[lane];
        }
      }
    }
#pragma unroll
    for (int part = 0; part < thread_pixels; ++part) {
      const auto y = Pack<T>::of([&](int lane) {
        const float value = sums[part][lane] + bias[lane];
        return conv.relu ? rectify(value) : value;
      });
      if (const int pixel = first + part * blockDim.y; pixel < band.pixels) {
        store_pack(conv.y, (band.first_pixel + pixel) * conv.shape.filters + first_channel<T>(), y);
      }
    }
  }
}

// Columns of sums are [layer of taps][pack of filters][tap][lane].
struct PackLayout {
  int lanes;
  int packs;

  __device__ WeightPlace place(int column) const {
    const int thread = column / (thread_taps * lanes);
    return {thread % packs * lanes + column % lanes,
            thread / packs * thread_taps + column / lanes % thread_taps};
  }
};

template <class T>
__global__ void __launch_bounds__(column_threads, weights_resident_blocks)
    weights_kernel(ConvBackwardWeights conv, Bands bands,
                   ColumnSums<StoreWeightGradient<PackLayout>> totals) {
  constexpr int lanes = pack_size<T>;
  auto* input = shared_memory<float>();
  int tap_offsets[thread_taps];
#pragma unroll
  for (int tap = 0; tap < thread_taps; ++tap) {
    tap_offsets[tap] = bands.tap_offset(blockIdx.z * thread_taps + tap);
  }
  float sums[1][thread_taps * lanes] = {};

  for (int index = blockIdx.x; index < bands.count(); index += gridDim.x) {
    const Band band = bands[index];
    bands.stage(band, as<T>(conv.x), input);
    __syncthreads();
    for (int first = threadIdx.y; first < band.pixels; first += thread_pixels * blockDim.y) {
      Pack<T> dy[thread_pixels] = {};
#pragma unroll
      for (int part = 0; part < thread_pixels; ++part) {
        if (const int pixel = first + part * blockDim.y; pixel < band.pixels) {
          dy[part] = load_pack<T>(
              conv.dy, (band.first_pixel + pixel) * conv.shape.filters + first_channel<T>());
        }
      }
#pragma unroll
      for (int part = 0; part < thread_pixels; ++part) {
        const float* corner = input + bands.pixel_offset(band, first + part * blockDim.y);
#pragma unroll
        for (int tap = 0; tap < thread_taps; ++tap) {
          const float value = corner[tap_offsets[tap]];
#pragma unroll
          for (int lane = 0; lane < lanes; ++lane) {
            sums[0][tap * lanes + lane] += value * dy[part][lane];
          }
        }
      }
    }
    __syncthreads();
  }
  totals.add(sums);
}

// One block for each band and each strip of filters.
ColumnGrid band_grid(DType dtype, const ConvShape& shape, const Bands& bands) {
  const int filters = std::gcd(shape.filters, block_filters);
  const int across = filters / pack_size_of(dtype);
  return {dim3(bands.count(), shape.filters / filters), dim3(across, column_threads / across), 0};
}

Plan plan_forward(const ConvForward& conv, const DeviceInfo& /*device*/) {
  const Bands bands(conv.shape, sizeof(float));
  return {bands, band_grid(conv.dtype, conv.shape, bands),
          bands.shared_bytes() + sizeof(float) * conv.shape.taps() * block_filters};
}

Plan plan_weights(const ConvBackwardWeights& conv, const DeviceInfo& device) {
  const Bands bands(conv.shape, sizeof(float));
  ColumnGrid grid = band_grid(conv.dtype, conv.shape, bands);
  grid.grid.z = ceil_div(conv.shape.taps(), thread_taps);
  grid.grid = resident_grid(grid.grid, device, weights_resident_blocks);
  grid.block_columns = grid.block.x * thread_taps * pack_size_of(conv.dtype);
  return weights_plan(bands, grid);
}

template <class T>
void forward(const ConvForward& conv, const Context& context) {
  const Plan plan = plan_forward(conv, context.device.info());
  launch(context, forward_kernel<T>, plan.launch_shape(), conv, plan.bands);
}

template <class T>
void weights(const ConvBackwardWeights& conv, const Context& context) {
  launch_weights(context, weights_kernel<T>, conv, plan_weights(conv, context.device.info()),
                 PackLayout{pack_size<T>, conv.shape.filters / pack_size<T>});
}

const Registration registration{
    variant("one_channel", Rung::tiled, plan_forward, by_dtype(forward<bf16>, forward<float>)),
    variant("one_channel", Rung::tiled, plan_weights, by_dtype(weights<bf16>, weights<float>))};

}  // namespace
}  // namespace paraph::one_channel
