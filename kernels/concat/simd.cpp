// Concatenation on the CPU. Threads share the rows, and the C library's copy brings the vectors.
#include <algorithm>

#include "kernels/concat/concat.h"
#include "kernels/device/simd_threads.h"

namespace paraph {
namespace {

// Calls `copy(index in the joined tensor, place in a part, count)` for both parts of every row.
template <class T, class Copy>
void for_each_part(const ConcatShape& shape, T* first, T* second, const Copy& copy) {
  for_each_share([&](Share share) {
    const Share::Span span = share.of(shape.rows);
    for (int64_t row = span.begin; row < span.end; ++row) {
      const int64_t joined = row * shape.channels();
      copy(joined, first + row * shape.first_channels, shape.first_channels);
      copy(joined + shape.first_channels, second + row * shape.second_channels,
           shape.second_channels);
    }
  });
}

template <class T>
void forward(const ConcatForward& op, const Context& /*context*/) {
  for_each_part(op.shape, as<T>(op.first), as<T>(op.second),
                [&](int64_t joined, const T* part, int count) {
                  std::copy_n(part, count, as<T>(op.y) + joined);
                });
}

template <class T>
void backward(const ConcatBackward& op, const Context& /*context*/) {
  for_each_part(
      op.shape, as<T>(op.dfirst), as<T>(op.dsecond),
      [&](int64_t joined, T* part, int count) { std::copy_n(as<T>(op.dy) + joined, count, part); });
}

const Registration registration{
    Variant<ConcatForward>{
        .name = "simd", .rung = Rung::simd, .run = by_dtype(forward<bf16>, forward<float>)},
    Variant<ConcatBackward>{
        .name = "simd", .rung = Rung::simd, .run = by_dtype(backward<bf16>, backward<float>)}};

}  // namespace
}  // namespace paraph
