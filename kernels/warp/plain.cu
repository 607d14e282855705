// The definition of the warp: one thread a pixel, which finds its source point and reads four
// bytes.
#include <cmath>

#include "kernels/device/for_each.cuh"
#include "kernels/device/pixel.h"
#include "kernels/warp/warp.h"

namespace paraph {
namespace {

template <class T>
void warp(const WarpBatch& op, const Context& context) {
  for_each_index(context, op.count(), [=] PARAPH_HD(int64_t index) {
    const Position out = position_of(index, op.height, op.width, 1);
    const Placement& placement = op.placements[out.image];
    const MeshStep row = mesh_step(out.y, op.height);
    const MeshStep column = mesh_step(out.x, op.width);
    const Point source = blend(row_node(placement, row, column.cell),
                               row_node(placement, row, column.cell + 1), column.share);

    const auto pixel = [&](int y, int x) -> float {
      if (y < 0 || y >= op.height || x < 0 || x >= op.width) return 0;
      return op.corpus[index_of({placement.image, y, x, 0}, op.height, op.width, 1)];
    };
    const auto top = static_cast<int>(std::floor(source.y));
    const auto left = static_cast<int>(std::floor(source.x));
    const float across = source.x - left;
    const float value =
        blend(blend(pixel(top, left), pixel(top, left + 1), across),
              blend(pixel(top + 1, left), pixel(top + 1, left + 1), across), source.y - top);
    as<T>(op.y)[index] = T(value * placement.gain);
  });
}

const Registration registration{plain_variant(warp<bf16>, warp<float>, warp<double>)};

}  // namespace
}  // namespace paraph
