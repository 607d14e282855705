// The definition of convolution: one thread an output value, each a loop over what it depends on.
// Nothing is reused between threads, so it is bound by loads.
#include "kernels/bias_relu/bias_relu.h"
#include "kernels/conv/conv.h"
#include "kernels/device/for_each.cuh"
#include "kernels/device/pixel.h"

namespace paraph {
namespace {

template <class T>
void forward(const ConvForward& conv, const Context& context) {
  for_each_index(context, conv.shape.out_count(), [=] PARAPH_HD(int64_t index) {
    const ConvShape& shape = conv.shape;
    const ConvWindow& window = shape.window;
    const Position out = position_of(index, shape.out_height(), shape.out_width(), shape.filters);
    double sum = 0;
    for (int tap = 0; tap < shape.taps(); ++tap) {
      const int y = out.y * window.stride_y - window.pad_y + tap / window.width;
      const int x = out.x * window.stride_x - window.pad_x + tap % window.width;
      if (y < 0 || y >= shape.height || x < 0 || x >= shape.width) continue;
      const T* pixel =
          as<T>(conv.x) + index_of({out.image, y, x, 0}, shape.height, shape.width, shape.channels);
      const T* weight = as<T>(conv.weight) + (out.channel * shape.taps() + tap) * shape.channels;
      for (int channel = 0; channel < shape.channels; ++channel) {
        sum += pixel[channel] * weight[channel];
      }
    }
    if (conv.bias) sum += as<Wide<T>>(conv.bias)[out.channel];
    as<T>(conv.y)[index] = T(conv.relu ? rectify(sum) : sum);
  });
}

// A gather: each input value collects from the outputs whose window covered it.
template <class T>
void backward_data(const ConvBackwardData& conv, const Context& context) {
  for_each_index(context, conv.shape.in_count(), [=] PARAPH_HD(int64_t index) {
    const ConvShape& shape = conv.shape;
    const ConvWindow& window = shape.window;
    const Position in = position_of(index, shape.height, shape.width, shape.channels);
    const int filter_size = shape.taps() * shape.channels;
    double sum = 0;
    for (int tap = 0; tap < shape.taps(); ++tap) {
      const int top = in.y + window.pad_y - tap / window.width;
      const int left = in.x + window.pad_x - tap % window.width;
      if (top < 0 || left < 0 || top % window.stride_y || left % window.stride_x) continue;
      const Position out{in.image, top / window.stride_y, left / window.stride_x, 0};
      if (out.y >= shape.out_height() || out.x >= shape.out_width()) continue;
      const T* dy =
          as<T>(conv.dy) + index_of(out, shape.out_height(), shape.out_width(), shape.filters);
      const T* weight = as<T>(conv.weight) + tap * shape.channels + in.channel;
      for (int filter = 0; filter < shape.filters; ++filter) {
        sum += dy[filter] * weight[filter * filter_size];
      }
    }
    as<T>(conv.dx)[index] = T(conv.x ? rectify_gradient<double>(sum, as<T>(conv.x)[index]) : sum);
  });
  if (!conv.dbias) return;
  for_each_index(context, conv.shape.channels, [=] PARAPH_HD(int64_t channel) {
    double sum = 0;
    for (int64_t index = channel; index < conv.shape.in_count(); index += conv.shape.channels) {
      sum += as<T>(conv.dx)[index];
    }
    as<Wide<T>>(conv.dbias)[channel] = Wide<T>(sum);
  });
}

template <class T>
void backward_weights(const ConvBackwardWeights& conv, const Context& context) {
  for_each_index(context, conv.shape.weight_count(), [=] PARAPH_HD(int64_t index) {
    const ConvShape& shape = conv.shape;
    const ConvWindow& window = shape.window;
    // Weights are laid out like images, one a filter.
    const Position tap = position_of(index, window.height, window.width, shape.channels);
    const int out_height = shape.out_height();
    const int out_width = shape.out_width();
    const T* dy = as<T>(conv.dy) + tap.image;
    double sum = 0;
    for (int image = 0; image < shape.images; ++image) {
      for (int out_y = 0; out_y < out_height; ++out_y) {
        for (int out_x = 0; out_x < out_width; ++out_x, dy += shape.filters) {
          const int y = out_y * window.stride_y - window.pad_y + tap.y;
          const int x = out_x * window.stride_x - window.pad_x + tap.x;
          if (y < 0 || y >= shape.height || x < 0 || x >= shape.width) continue;
          const Position in{image, y, x, tap.channel};
          sum += *dy * as<T>(conv.x)[index_of(in, shape.height, shape.width, shape.channels)];
        }
      }
    }
    as<Wide<T>>(conv.dweight)[index] = Wide<T>(sum);
  });
}

const Registration registration{
    plain_variant(forward<bf16>, forward<float>, forward<double>),
    plain_variant(backward_data<bf16>, backward_data<float>, backward_data<double>),
    plain_variant(backward_weights<bf16>, backward_weights<float>, backward_weights<double>)};

}  // namespace
}  // namespace paraph
