// Whole images for each thread, so that a second pass over one finds it in that core's cache.
// Include this in place of simd.h.
#include "kernels/device/simd_columns.h"

#ifndef PARAPH_SIMD_IMAGE_ONCE
#define PARAPH_SIMD_IMAGE_ONCE
#include "kernels/channel_gate/channel_gate.h"

namespace paraph {

// A thread's one table holds a sum or a ChannelScale for each channel.
inline size_t image_table_bytes(int channels) {
  return round_up(channels, widest_pack) * sizeof(ChannelScale);
}

template <class Kernel>
size_t image_workspace(const Kernel& op, const DeviceInfo& /*device*/) {
  return Scratch::bytes_for_shares<std::byte>(image_table_bytes(op.shape.channels));
}

}  // namespace paraph
#endif

#if defined(PARAPH_SIMD_IMAGE_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_IMAGE_TOGGLE
#undef PARAPH_SIMD_IMAGE_TOGGLE
#else
#define PARAPH_SIMD_IMAGE_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {

// One image of a thread. `finish` and `scale_of` are given places in [images][channels].
template <class T>
struct ThreadImage {
  ImageColumns shape;
  int index;
  void* table;

  // Calls `finish(gate, total)` with each channel's sum of x, or of x * other.
  template <class Finish>
  void sum(const void* x, const void* other, const Finish& finish) const {
    // A run of pixels stays in L1 while each pack of its channels is summed in registers.
    constexpr int run = 32;
    auto* sums = as<float>(table);
    std::fill_n(sums, round_up(shape.channels, widest_pack), 0);
    for (int first = 0; first < shape.pixels; first += run) {
      const int last = std::min(first + run, shape.pixels);
      for (int channel = 0; channel < shape.channels; channel += pack_size<T>) {
        const int count = shape.channels - channel;
        Pack<T> total = empty_sum<T>();
        for (int pixel = first; pixel < last; ++pixel) {
          const int64_t at = place_of(pixel, channel);
          const Pack<T> values = load_pack(as<T>(x) + at, count);
          total = total + (other ? values * load_pack(as<T>(other) + at, count) : values);
        }
        store_table(load_table<T>(sums + channel) + total, sums + channel);
      }
    }
    for (int channel = 0; channel < shape.channels; ++channel) {
      finish(index * shape.channels + channel, sums[Pack<T>::place_of(channel)]);
    }
  }

  // Applies `scale_of(gate)`, a ChannelScale, to x. An absent x reads as zeros.
  template <class ScaleOf>
  void scale(const void* x, void* y, const ScaleOf& scale_of) const {
    Tables tables{Scratch(table), shape.channels, shape.channels};
    const PerChannel<T, ChannelScale> scales(
        tables, [&](int channel) { return scale_of(index * shape.channels + channel); });
    const Output<T> output(y, shape.count(), shape.channels);
    for (int pixel = 0; pixel < shape.pixels; ++pixel) {
      for (int channel = 0; channel < shape.channels; channel += pack_size<T>) {
        const int count = shape.channels - channel;
        const int64_t at = place_of(pixel, channel);
        const Pack<T> values = x ? load_pack(as<T>(x) + at, count) : empty_sum<T>();
        output.store(at, scales[channel](values), count);
      }
    }
  }

  int64_t place_of(int pixel, int channel) const {
    return (int64_t{index} * shape.pixels + pixel) * shape.channels + channel;
  }
};

// Calls `body(ThreadImage<T>)` for every image.
template <class T, class Body>
void for_each_image(const Context& context, ImageColumns shape, const Body& body) {
  const auto tables =
      Scratch(context.workspace).take_for_shares<std::byte>(image_table_bytes(shape.channels));
  on_all_threads([=](Share share) {
    const Share::Span span = share.of(shape.images);
    for (auto image = static_cast<int>(span.begin); image < span.end; ++image) {
      body(ThreadImage<T>{shape, image, tables[share.index]});
    }
  });
}

}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_IMAGE_TOGGLE
