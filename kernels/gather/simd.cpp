// Gathering on the CPU. Threads share the rows that are written. Backward, a row's sum builds up in
// the cache as its picks stream past. Bound by memory.
#include "kernels/gather/gather.h"

#define HWY_TARGET_INCLUDE "kernels/gather/simd.cpp"
#include "kernels/device/simd_pack.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void forward(const GatherForward& op, const Context& /*context*/) {
  const int64_t length = op.shape.row_length;
  for_each_share([&](Share share) {
    const Share::Span span = share.of(op.shape.picks);
    for (int64_t pick = span.begin; pick < span.end; ++pick) {
      T* to = as<T>(op.y) + pick * length;
      if (const int32_t row = op.indices[pick]; op.shape.has_row(row)) {
        std::copy_n(as<T>(op.x) + row * length, length, to);
      } else {
        std::fill_n(to, length, T(0.0F));
      }
    }
  });
}

template <class T>
void backward(const GatherBackward& op, const Context& context) {
  const int length = op.shape.row_length;
  const int64_t padded = round_up(length, most_lanes);
  const auto all_sums = Scratch(context.workspace).take_for_shares<float>(padded);
  on_all_threads([=](Share share) {
    float* sums = all_sums[share.index];
    const Share::Span span = share.of(op.shape.rows);
    for (int64_t row = span.begin; row < span.end; ++row) {
      std::fill_n(sums, padded, 0);
      for (int64_t pick = 0; pick < op.shape.picks; ++pick) {
        if (op.indices[pick] != row) continue;
        const T* dy = as<T>(op.dy) + pick * length;
        for (int at = 0; at < length; at += lanes)
          store(hn::Add(load(sums + at), load(dy + at, length - at)), sums + at);
      }
      T* dx = as<T>(op.dx) + row * length;
      for (int at = 0; at < length; at += lanes) store(load(sums + at), dx + at, length - at);
    }
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

size_t sums_bytes(const GatherBackward& op, const DeviceInfo& /*device*/) {
  return Scratch::bytes_for_shares<float>(op.shape.row_length);
}

const Registration registration{PARAPH_SIMD_VARIANT(forward),
                                PARAPH_SIMD_VARIANT(backward, sums_bytes)};

}  // namespace
}  // namespace paraph
#endif
