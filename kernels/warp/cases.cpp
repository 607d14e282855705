#include <fmt/core.h>

#include "kernels/check/kernel_case.h"
#include "kernels/warp/warp.h"

namespace paraph {
namespace {

// Bent, sometimes mirrored, and reaching past every edge of the source. The third is unwarped.
std::vector<Placement> random_placements(int images, int sources, int height, int width) {
  Random random(images);
  std::vector<Placement> placements(images);
  for (Placement& placement : placements) {
    placement.image = random.below(sources);
    placement.gain = static_cast<float>(random.uniform(0.7, 1.3) / 255);
    const bool is_unwarped = &placement - placements.data() == 2;
    const bool mirrored = !is_unwarped && random.chance(0.5);
    const auto along = [&](int node, int size) {
      if (is_unwarped) return static_cast<float>(node * (size - 1)) / (mesh_nodes - 1);
      return static_cast<float>(size * (node / (mesh_nodes - 1.0) + random.uniform(-0.08, 0.08)));
    };
    for (int row = 0; row < mesh_nodes; ++row) {
      for (int column = 0; column < mesh_nodes; ++column) {
        placement.mesh[row][column] = {along(row, height),
                                       along(mirrored ? mesh_nodes - 1 - column : column, width)};
      }
    }
  }
  return placements;
}

void add_warp_case(const CaseLabel& name, int given_images, int height, int width) {
  add_case(name, [=](Operands& operands) {
    const int images = name.is_network_shape ? operands.images() : given_images;
    const int64_t pixels = int64_t{height} * width;
    return WarpBatch{
        .dtype = operands.dtype(),
        .images = images,
        .height = height,
        .width = width,
        .corpus = operands.byte_input((images + 1) * pixels + WarpBatch::corpus_slack, 256),
        .placements = operands.given(random_placements(images, images + 1, height, width)),
        .y = operands.output("y", images * pixels)};
  });
}

const CaseRegistration registration([] {
  add_warp_case({"twin-cnn input", true}, 0, 155, 220);
  add_warp_case({"1x2x2"}, 1, 2, 2);
  add_warp_case({"3x1x47"}, 3, 1, 47);
  add_warp_case({"5x33x71"}, 5, 33, 71);
  add_warp_case({"3x400x9 steep"}, 3, 400, 9);
});

}  // namespace
}  // namespace paraph
