// The definition of upsampling: one thread for each value written.
#include "kernels/device/for_each.cuh"
#include "kernels/device/pixel.h"
#include "kernels/upsample/upsample.h"

namespace paraph {
namespace {

template <class T>
void forward(const UpsampleForward& op, const Context& context) {
  const UpsampleShape shape = op.shape;
  for_each_index(context, shape.out_count(), [=] PARAPH_HD(int64_t index) {
    const Position out = position_of(index, shape.out_height, shape.out_width, shape.channels);
    const auto down = shape.down().blend<Wide<T>>(out.y);
    const auto across = shape.across().blend<Wide<T>>(out.x);
    const auto of_row = [&](int y) {
      const T* row = as<T>(op.x) + index_of({out.image, y, 0, out.channel}, shape.height,
                                            shape.width, shape.channels);
      return across(row[across.first * shape.channels], row[across.second * shape.channels]);
    };
    Wide<T> value = down(of_row(down.first), of_row(down.second));
    if (op.addend) value += as<T>(op.addend)[index];
    as<T>(op.y)[index] = T(value);
  });
}

template <class T>
void backward(const UpsampleBackward& op, const Context& context) {
  const UpsampleShape shape = op.shape;
  for_each_index(context, shape.in_count(), [=] PARAPH_HD(int64_t index) {
    const Position in = position_of(index, shape.height, shape.width, shape.channels);
    const UpsampleAxis down = shape.down();
    const UpsampleAxis across = shape.across();
    Wide<T> sum = 0;
    for (int y = down.readers_begin(in.y); y < down.readers_end(in.y); ++y) {
      for (int x = across.readers_begin(in.x); x < across.readers_end(in.x); ++x) {
        const int64_t out = index_of({in.image, y, x, in.channel}, shape.out_height,
                                     shape.out_width, shape.channels);
        sum += down.blend<Wide<T>>(y).weight_of(in.y) * across.blend<Wide<T>>(x).weight_of(in.x) *
               as<T>(op.dy)[out];
      }
    }
    as<T>(op.dx)[index] = T(sum);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
