// The definition of LRN: one thread a value.
#include "kernels/device/for_each.cuh"
#include "kernels/lrn/lrn.h"

namespace paraph {
namespace {

// The sum of `term(c)` over the neighbourhood of a channel.
template <class Term>
PARAPH_HD auto around(int channel, int channels, const LrnSettings& settings, Term term) {
  decltype(term(0)) sum = 0;
  for (int other = channel - settings.reach(); other <= channel + settings.reach(); ++other) {
    if (other >= 0 && other < channels) sum += term(other);
  }
  return sum;
}

template <class T>
PARAPH_HD Wide<T> base_at(const T* pixel, int channel, int channels, const LrnSettings& settings) {
  return Wide<T>(settings.k) +
         Wide<T>(settings.alpha / settings.size) *
             around(channel, channels, settings, [&](int at) { return pixel[at] * pixel[at]; });
}

template <class T>
void forward(const LrnForward& op, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    const auto channel = static_cast<int>(index % op.shape.channels);
    const T* x = as<T>(op.x) + index - channel;
    const Wide<T> base = base_at(x, channel, op.shape.channels, op.settings);
    as<T>(op.y)[index] = T(x[channel] * std::pow(base, Wide<T>(-op.settings.beta)));
  });
}

template <class T>
void backward(const LrnBackward& op, const Context& context) {
  for_each_index(context, op.shape.count(), [=] PARAPH_HD(int64_t index) {
    const int channels = op.shape.channels;
    const auto channel = static_cast<int>(index % channels);
    const T* x = as<T>(op.x) + index - channel;
    const T* dy = as<T>(op.dy) + index - channel;
    const auto beta = Wide<T>(op.settings.beta);
    const Wide<T> pulls = around(channel, channels, op.settings, [&](int at) {
      return dy[at] * x[at] * std::pow(base_at(x, at, channels, op.settings), -beta - 1);
    });
    as<T>(op.dx)[index] =
        T(dy[channel] * std::pow(base_at(x, channel, channels, op.settings), -beta) -
          2 * beta * Wide<T>(op.settings.alpha / op.settings.size) * x[channel] * pulls);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
