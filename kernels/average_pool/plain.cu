// The definition of average pooling: one thread a value that is written.
#include "kernels/average_pool/average_pool.h"
#include "kernels/device/for_each.cuh"
#include "kernels/device/pixel.h"

namespace paraph {
namespace {

template <class T>
void forward(const AveragePoolForward& pool, const Context& context) {
  for_each_index(context, pool.shape.out_count(), [=] PARAPH_HD(int64_t index) {
    const PoolShape& shape = pool.shape;
    const PoolWindow& window = shape.window;
    const Position out = position_of(index, shape.out_height(), shape.out_width(), shape.channels);
    Wide<T> sum = 0;
    for (int tap = 0; tap < window.height * window.width; ++tap) {
      const Position in{out.image, out.y * window.stride_y + tap / window.width,
                        out.x * window.stride_x + tap % window.width, out.channel};
      sum += as<T>(pool.x)[index_of(in, shape.height, shape.width, shape.channels)];
    }
    as<T>(pool.y)[index] = T(sum / Wide<T>(window.height * window.width));
  });
}

template <class T>
void backward(const AveragePoolBackward& pool, const Context& context) {
  for_each_index(context, pool.shape.in_count(), [=] PARAPH_HD(int64_t index) {
    const PoolShape& shape = pool.shape;
    const PoolWindow& window = shape.window;
    const Position in = position_of(index, shape.height, shape.width, shape.channels);
    Wide<T> sum = 0;
    for (int row = in.y % window.stride_y; row < window.height && row <= in.y;
         row += window.stride_y) {
      for (int column = in.x % window.stride_x; column < window.width && column <= in.x;
           column += window.stride_x) {
        const Position out{in.image, (in.y - row) / window.stride_y,
                           (in.x - column) / window.stride_x, in.channel};
        if (out.y >= shape.out_height() || out.x >= shape.out_width()) continue;
        sum += as<T>(pool.dy)[index_of(out, shape.out_height(), shape.out_width(), shape.channels)];
      }
    }
    as<T>(pool.dx)[index] = T(sum / Wide<T>(window.height * window.width));
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
